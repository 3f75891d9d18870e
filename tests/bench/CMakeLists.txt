add_executable(bench_library library.c)
target_link_libraries(bench_library PRIVATE loopscope_core)
set_target_properties(bench_library PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

# The benchmark compiles floor.c itself. This target exists for compiler warnings and linters.
add_executable(bench_floor floor.c)
