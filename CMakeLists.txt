cmake_minimum_required(VERSION 4.4)
project(loopscope
  VERSION 0.2.0
  DESCRIPTION "An HTTP service on an event loop that orders work as Node.js does, and hides nothing"
  LANGUAGES C)

option(BUILD_TESTING "Build the tests" ON)
option(LOOPSCOPE_LIBRARY_ONLY "Build and install only the C library, which needs only libuv" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
add_subdirectory(core)

if(NOT LOOPSCOPE_LIBRARY_ONLY)
  include(cmake/Engine.cmake)
  include(cmake/Assets.cmake)
  # Ninja starts targets in this order, and the engine takes the longest to compile.
  add_subdirectory(api/script)
  add_subdirectory(api)
  add_subdirectory(server)
endif()

add_subdirectory(packaging)

if(BUILD_TESTING AND NOT LOOPSCOPE_LIBRARY_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
