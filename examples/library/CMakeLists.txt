cmake_minimum_required(VERSION 4.4)
project(loopscope_examples C)

find_package(loopscope 0.1 REQUIRED)

foreach(program order echo)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE loopscope::loopscope)
endforeach()
