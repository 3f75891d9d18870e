# Sets quickjs_SOURCE_DIR to the unpatched source of quickjs-ng, the JavaScript engine, and
# quickjs_VERSION to its version.
set(LOOPSCOPE_ENGINE "" CACHE PATH "A source directory of quickjs-ng, to use instead of downloading one")

set(engine ${LOOPSCOPE_ENGINE})
if(NOT engine)
  # That script holds the pin.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/get-engine)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/get-engine
    OUTPUT_VARIABLE engine OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS "${engine}/quickjs.c")
  message(FATAL_ERROR "The source of quickjs-ng was not found. Run ./dev engine, which takes Debian's "
    "current source if the pinned one is gone, or name a source directory with -DLOOPSCOPE_ENGINE=DIRECTORY.")
endif()
set(quickjs_SOURCE_DIR ${engine} CACHE INTERNAL "The engine's source")

file(STRINGS ${engine}/quickjs.h quickjs_VERSION REGEX "^#define QJS_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM quickjs_VERSION REPLACE "^.* " "")
list(JOIN quickjs_VERSION . quickjs_VERSION)
