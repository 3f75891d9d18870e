# The engine's own test262 runner, linked with the patched engine and with the unpatched one.
# engine.mjs builds both. They are not part of `all`, since the second compiles the engine again.
add_library(test262_runner OBJECT EXCLUDE_FROM_ALL
  ${quickjs_SOURCE_DIR}/run-test262.c ${quickjs_SOURCE_DIR}/quickjs-libc.c)
add_executable(test262_patched EXCLUDE_FROM_ALL)
# The archive supplies only the libraries that have no patch, such as libregexp.
add_executable(test262_unpatched EXCLUDE_FROM_ALL ${quickjs_SOURCE_DIR}/quickjs.c)

foreach(target test262_runner test262_unpatched)
  target_compile_options(${target} PRIVATE -w -funsigned-char -O1)
endforeach()
foreach(target test262_patched test262_unpatched)
  target_link_libraries(${target} PRIVATE test262_runner loopscope_engine ${CMAKE_DL_LIBS})
endforeach()
