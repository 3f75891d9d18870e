# Applies patches/*.patch, in order, to a copy of the engine's quickjs.c. It runs at configure time,
# so that clang-tidy can check internals.c in a tree that has not been built.
find_program(PATCH patch)
if(NOT PATCH)
  message(FATAL_ERROR "patch was not found. Install the package patch, or run ./dev setup.")
endif()

file(GLOB patches CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/patches/*.patch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${patches} ${quickjs_SOURCE_DIR}/quickjs.c)

set(patched_directory ${CMAKE_CURRENT_BINARY_DIR}/patched)
file(MAKE_DIRECTORY ${patched_directory})
file(COPY_FILE ${quickjs_SOURCE_DIR}/quickjs.c ${patched_directory}/quickjs.c)
foreach(patch IN LISTS patches)
  # A hunk may move, but all of its context must match. --force never reverses a patch.
  execute_process(COMMAND ${PATCH} --force --fuzz=0 --no-backup-if-mismatch quickjs.c ${patch}
    WORKING_DIRECTORY ${patched_directory} RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${patch} does not apply to ${quickjs_SOURCE_DIR}:\n${log}")
  endif()
endforeach()

# An unchanged result keeps its timestamp, so that the engine is not compiled again.
file(COPY_FILE ${patched_directory}/quickjs.c ${patched_directory}/quickjs.inc ONLY_IF_DIFFERENT)
