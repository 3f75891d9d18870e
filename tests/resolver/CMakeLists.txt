# The server, with DNS lookups that block until the test completes them.
add_executable(loopscope-slow-resolver ${PROJECT_SOURCE_DIR}/server/commands/main.c resolver.c)
target_link_libraries(loopscope-slow-resolver PRIVATE loopscope_server ${CMAKE_DL_LIBS})
# The executable must export its getaddrinfo, so that libcurl calls it.
set_target_properties(loopscope-slow-resolver PROPERTIES
  C_VISIBILITY_PRESET default ENABLE_EXPORTS ON INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

add_test(NAME resolver/lookups COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/lookups.test.mjs)
set_tests_properties(resolver/lookups PROPERTIES LABELS e2e TIMEOUT 600
  ENVIRONMENT TEST_BUILD_DIR=${PROJECT_BINARY_DIR})
