file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/script/engine/(internals|precompile)\\.c$")

include(web/Page.cmake)
file(GLOB helpers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/steps steps/node/*.js)
list(TRANSFORM helpers REPLACE ".+" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/steps/\\0")
embed_assets(${CMAKE_CURRENT_BINARY_DIR}/asset_table.c
  openapi.json=${CMAKE_CURRENT_SOURCE_DIR}/openapi.json ${helpers} ${page_assets} ${script_assets})

# The table embeds bytecode, so it waits for the engine. Only executables depend on it, so the
# libraries' objects are compiled in the meantime.
add_library(loopscope_assets STATIC ${CMAKE_CURRENT_BINARY_DIR}/asset_table.c)
target_link_libraries(loopscope_assets PRIVATE loopscope_core)
add_dependencies(loopscope_assets script_bytecode)

add_library(loopscope_api STATIC ${sources})
target_link_libraries(loopscope_api PUBLIC loopscope_core loopscope_engine cjson unistring m ${CMAKE_DL_LIBS})
target_link_libraries(loopscope_api INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:loopscope_assets>)
# libraries.c loads these two itself.
target_include_directories(loopscope_api SYSTEM PUBLIC ${curl_INCLUDE_DIR} ${crypto_INCLUDE_DIR})
