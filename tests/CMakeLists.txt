require_library(cmocka libcmocka-dev cmocka.h cmocka)
find_program(NODE node)
execute_process(COMMAND ${NODE} --print process.versions.node
  OUTPUT_VARIABLE node_version OUTPUT_STRIP_TRAILING_WHITESPACE)
# Scripts are compared with this Node.js, and earlier ones start ES modules in another order.
if(NOT node_version VERSION_GREATER_EQUAL 26.15)
  message(FATAL_ERROR "The tests need Node.js 26.15 or later. Install it, or configure with -DBUILD_TESTING=OFF.")
endif()

# The tests in C are not worth optimising at link time. Those in e2e/ drive the binary that is.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
add_link_options($<$<NOT:$<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION_RELEASE>>>:-fno-lto>)

# Each test_*.c is a cmocka program. The other C files in its directory are its helpers.
foreach(part core api server)
  file(GLOB helpers CONFIGURE_DEPENDS ${part}/*.c)
  file(GLOB programs CONFIGURE_DEPENDS ${part}/test_*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  add_library(${part}_helpers OBJECT ${helpers})
  target_link_libraries(${part}_helpers PUBLIC loopscope_${part} cmocka)
  foreach(program IN LISTS programs)
    get_filename_component(topic ${program} NAME_WE)
    add_executable(${part}_${topic} ${program})
    target_link_libraries(${part}_${topic} PRIVATE ${part}_helpers)
    add_test(NAME ${part}/${topic} COMMAND ${part}_${topic})
    set_tests_properties(${part}/${topic} PROPERTIES LABELS unit TIMEOUT 120)
  endforeach()
endforeach()

# Each *.test.mjs drives the real binary. Those in directories below e2e/ also need other programs,
# such as a browser or nginx, and carry the label "system".
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} e2e/*.test.mjs)
foreach(script IN LISTS scripts)
  string(REPLACE .test.mjs "" name ${script})
  set(label e2e)
  if(name MATCHES "^e2e/.+/")
    set(label system)
  endif()
  add_test(NAME ${name} COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600
    ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_SANITIZE=${LOOPSCOPE_SANITIZE}")
  # A browser or a whole build keeps two cores busy, and would starve a test beside it.
  if(name MATCHES "^e2e/(page/|package/clone)")
    set_tests_properties(${name} PROPERTIES PROCESSORS 2)
  endif()
endforeach()
# It compares with real Node.js, whose order of timers changes if another test takes its CPU.
set_tests_properties(e2e/order PROPERTIES RUN_SERIAL ON)

file(GLOB others CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other IN LISTS others)
  get_filename_component(directory ${other} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
