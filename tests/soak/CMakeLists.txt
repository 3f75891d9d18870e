# A short soak test. ./dev soak runs the full one.
add_test(NAME soak/short COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/soak.mjs 12 500)
set_tests_properties(soak/short PROPERTIES LABELS e2e TIMEOUT 600
  ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_SANITIZE=${LOOPSCOPE_SANITIZE}")
