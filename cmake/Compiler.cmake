# Language, warnings, optimisation and sanitizers, for every target.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "loopscope needs GCC 16 or later, and ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}. "
    "Name a newer one in CC, and delete ${PROJECT_BINARY_DIR}.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(LOOPSCOPE_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Configure with --compile-no-warning-as-error if a newer compiler has new warnings.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
# The hot path crosses many small files.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

add_compile_definitions(_GNU_SOURCE LOOPSCOPE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes
  -Wmissing-prototypes -Wundef -Wvla -Wformat -Wformat-security -fstack-protector-strong -fno-plt)
add_link_options(LINKER:-z,relro,-z,now)

# -O3 takes longer to compile, and saves no instructions in a job.
add_compile_options($<$<CONFIG:Release>:-O2>)

# add_supported_option(NAME FLAG CONDITION) adds FLAG to each target for which the generator
# expression CONDITION is true, if the compiler accepts it.
include(CheckCCompilerFlag)
function(add_supported_option name flag condition)
  check_c_compiler_flag("${flag} -Werror" HAS_${name})
  if(HAS_${name})
    add_compile_options($<${condition}:${flag}>)
  endif()
endfunction()
# Otherwise gcc clears each small struct with "rep stos", which is slow to start.
add_supported_option(STRINGOP_STRATEGY -mstringop-strategy=libcall $<CONFIG:Release>)

# The engine and the C tests turn off link-time optimisation, and so get none of these.
set(uses_lto $<AND:$<CONFIG:Release>,$<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION_RELEASE>>>)
# A callback takes a few hundred instructions, so call overhead is significant.
add_supported_option(INLINE_SIZE --param=max-inline-insns-auto=60 ${uses_lto})
add_supported_option(INLINE_GROWTH --param=inline-unit-growth=200 ${uses_lto})
# Objects also hold machine code, so that each test need not optimise the whole server again.
if(BUILD_TESTING)
  add_supported_option(FAT_OBJECTS -ffat-lto-objects ${uses_lto})
endif()

if(LOOPSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${LOOPSCOPE_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LOOPSCOPE_SANITIZE})
endif()
