# In an ordinary build, each target replays its corpus as a test. ./run builds them for libFuzzer.
option(LOOPSCOPE_FUZZ "Link the fuzz targets with libFuzzer" OFF)

add_executable(fuzz_job job.c job_generator.c submit.c)
add_executable(fuzz_script script.c submit.c)
add_compile_definitions(FILES_DIRECTORY="${PROJECT_SOURCE_DIR}/examples/files")

# This build of requests.c passes each request to the spies in connection.c, which call the API.
set(instrumented_source ${PROJECT_SOURCE_DIR}/server/requests.c)
set_source_files_properties(${instrumented_source} PROPERTIES
  COMPILE_DEFINITIONS "api_handle_request=spy_handle_request;api_reject_request=spy_reject_request")
add_executable(fuzz_connection connection.c ../server/client.c ${instrumented_source})

foreach(target connection job script)
  target_sources(fuzz_${target} PRIVATE content.c ../server/fixture.c)
  target_link_libraries(fuzz_${target} PRIVATE loopscope_server)
  if(LOOPSCOPE_FUZZ)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${target} PRIVATE replay.c)
    file(GLOB corpus CONFIGURE_DEPENDS corpus/${target}/*)
    add_test(NAME fuzz/${target} COMMAND fuzz_${target} ${corpus})
    set_tests_properties(fuzz/${target} PROPERTIES LABELS unit TIMEOUT 120)
  endif()
endforeach()

# This target does not use libFuzzer: a random seed selects its calls.
add_executable(fuzz_calls calls.c content.c ../server/fixture.c)
target_link_libraries(fuzz_calls PRIVATE api_helpers loopscope_server)
target_compile_definitions(fuzz_calls PRIVATE CALLS_SCRIPT_PATH="${CMAKE_CURRENT_SOURCE_DIR}/calls.cjs")
add_test(NAME fuzz/calls COMMAND fuzz_calls)
set_tests_properties(fuzz/calls PROPERTIES LABELS unit TIMEOUT 600)
