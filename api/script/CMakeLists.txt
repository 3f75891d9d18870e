# Builds the engine, and compiles Node's modules to bytecode, which it lists in `script_assets`.
include(engine/Patches.cmake)

set(libraries libregexp.c libunicode.c dtoa.c)
list(TRANSFORM libraries PREPEND ${quickjs_SOURCE_DIR}/)
set_source_files_properties(${libraries} PROPERTIES COMPILE_OPTIONS -w)
add_library(loopscope_engine STATIC engine/internals.c ${libraries})
target_include_directories(loopscope_engine SYSTEM PUBLIC ${quickjs_SOURCE_DIR}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/patched)
target_include_directories(loopscope_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(loopscope_engine INTERFACE LOOPSCOPE_ENGINE_VERSION="quickjs-ng ${quickjs_VERSION}")
target_link_libraries(loopscope_engine PUBLIC m Threads::Threads)
# The engine is optimized in every build, to keep the tests fast. Only AddressSanitizer instruments it.
target_compile_options(loopscope_engine PRIVATE -funsigned-char -fno-sanitize=thread,undefined
  -U_FORTIFY_SOURCE -g1 $<$<NOT:$<CONFIG:Release>>:-O1>)
# gcc gives this warning for the engine's own code, once that is inlined, although it is a system header.
target_compile_options(loopscope_engine PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# AddressSanitizer's fake stack makes deep recursion fifteen times slower.
if(LOOPSCOPE_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_compile_options(loopscope_engine PRIVATE --param=asan-use-after-return=0)
endif()
set_target_properties(loopscope_engine PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

add_executable(precompile engine/precompile.c)
target_link_libraries(precompile PRIVATE loopscope_engine)

function(precompile name file)
  set(bytecode ${CMAKE_CURRENT_BINARY_DIR}/bytecode/${name}.bin)
  cmake_path(GET bytecode PARENT_PATH directory)
  file(MAKE_DIRECTORY ${directory})
  add_custom_command(OUTPUT ${bytecode} COMMAND precompile ${file} ${bytecode} DEPENDS precompile ${file})
  set(bytecodes ${bytecodes} ${bytecode} PARENT_SCOPE)
  set(assets ${assets} script/${name}=${bytecode} PARENT_SCOPE)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/runtime runtime/*.cjs)
foreach(module IN LISTS modules)
  precompile(./${module} ${CMAKE_CURRENT_SOURCE_DIR}/runtime/${module})
endforeach()

# Each asset is named by the specifier that the built-in modules pass to require().
foreach(name debian/buffer debian/path-browserify base64-js ieee754)
  cmake_path(GET name FILENAME package)
  find_file(NODE_${package} ${package}/index.js PATHS /usr/share/nodejs NO_DEFAULT_PATH)
  if(NOT NODE_${package})
    message(FATAL_ERROR "${package} was not found. Install the package node-${package}, or run ./dev setup.")
  endif()
  precompile(${name} ${NODE_${package}})
endforeach()

add_custom_target(script_bytecode DEPENDS ${bytecodes})
set(script_assets ${assets} PARENT_SCOPE)
