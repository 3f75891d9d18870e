file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(loopscope_core STATIC ${sources})
target_include_directories(loopscope_core PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(loopscope_core PUBLIC uv Threads::Threads)

# The shared library is for other programs. The server links the static core, so that calls are inlined.
add_library(loopscope_shared SHARED $<TARGET_OBJECTS:loopscope_core>)
target_include_directories(loopscope_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(loopscope_shared PRIVATE uv Threads::Threads)
target_link_options(loopscope_shared PRIVATE LINKER:-Bsymbolic-functions)
# Programs embed the public structs, whose layout may change in any minor version.
set_target_properties(loopscope_shared PROPERTIES
  OUTPUT_NAME loopscope EXPORT_NAME loopscope LINKER_LANGUAGE C
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
