file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

add_library(loopscope_server STATIC ${sources})
target_link_libraries(loopscope_server PUBLIC loopscope_api llhttp)

add_executable(loopscope commands/main.c)
target_link_libraries(loopscope PRIVATE loopscope_server)
set_target_properties(loopscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
