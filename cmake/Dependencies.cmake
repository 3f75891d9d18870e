# Finds the libraries, and names the Debian package of any that is missing.
function(require_library target package header library)
  find_path(${target}_INCLUDE_DIR ${header} PATH_SUFFIXES cjson)
  find_library(${target}_LIBRARY ${library})
  if(NOT ${target}_INCLUDE_DIR OR NOT ${target}_LIBRARY)
    message(FATAL_ERROR "${header} was not found. Install the package ${package}, or run ./dev setup.")
  endif()
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${target}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
endfunction()

find_package(Threads REQUIRED)
require_library(uv libuv1-dev uv.h uv)
if(LOOPSCOPE_LIBRARY_ONLY)
  return()
endif()

require_library(cjson libcjson-dev cJSON.h cjson)
require_library(curl libcurl4-openssl-dev curl/curl.h curl)
require_library(unistring libunistring-dev unistr.h unistring)
require_library(crypto libssl-dev openssl/evp.h crypto)

# Debian 13 has llhttp 9 as a library. Debian 12 has only the sources of llhttp 8.
find_library(llhttp_LIBRARY llhttp)
find_path(llhttp_SOURCE_DIR llhttp.c PATHS /usr/share/llhttp)
if(llhttp_LIBRARY OR NOT llhttp_SOURCE_DIR)
  require_library(llhttp "libllhttp-dev (on Debian 12: node-llhttp)" llhttp.h llhttp)
else()
  find_path(llhttp_SOURCE_INCLUDE_DIR llhttp.h PATHS /usr/share/include/llhttp NO_DEFAULT_PATH REQUIRED)
  add_library(llhttp STATIC
    ${llhttp_SOURCE_DIR}/llhttp.c ${llhttp_SOURCE_DIR}/api.c ${llhttp_SOURCE_DIR}/http.c)
  target_include_directories(llhttp SYSTEM PUBLIC ${llhttp_SOURCE_INCLUDE_DIR})
  target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
  target_compile_options(llhttp PRIVATE -w)
endif()
