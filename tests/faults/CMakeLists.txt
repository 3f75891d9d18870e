# The server, with allocation failure injection.
add_executable(loopscope-faulty ${PROJECT_SOURCE_DIR}/server/commands/main.c fail.c)
target_link_libraries(loopscope-faulty PRIVATE loopscope_server)
target_link_options(loopscope-faulty PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

foreach(topic allocations scripts)
  add_test(NAME faults/${topic} COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${topic}.test.mjs)
  set_tests_properties(faults/${topic} PROPERTIES LABELS e2e TIMEOUT 600
    ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
