# The target "package": the installed files as a .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
# Debian requires a maintainer address, and the project has none. The package's publisher sets this.
set(LOOPSCOPE_MAINTAINER "The loopscope project <maintainers@loopscope.invalid>"
  CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_CONTACT "${LOOPSCOPE_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "HTTP service on an event loop that orders work as Node.js does")
set(CPACK_PACKAGE_DESCRIPTION "A job says what to schedule. The reply says what ran, in which phase, how long
it waited and what held it up. The loop also comes as a C library.

Jobs in JavaScript run on quickjs-ng. It is built in, with the modules buffer,
base64-js, ieee754 and path-browserify.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# The first two are loaded at run time, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.87) | libcurl4t64, libssl3 | libssl3t64, \
systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
# The copies have Debian's permissions regardless of the checkout's. CPack's own option for that would make
# `triggers` executable.
foreach(name postinst prerm postrm triggers)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/control/${name})
  set(permissions OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  if(NOT name STREQUAL triggers)
    list(APPEND permissions OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)
  endif()
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name} ${copy} FILE_PERMISSIONS ${permissions} COPYONLY)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${copy})
endforeach()
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(only_in_deb ${CMAKE_CURRENT_BINARY_DIR}/only-in-deb)
compress(${CMAKE_CURRENT_LIST_DIR}/changelog ${only_in_deb}/share/doc/loopscope/changelog.gz)
configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides
  ${only_in_deb}/share/lintian/overrides/loopscope COPYONLY)
set(CPACK_INSTALLED_DIRECTORIES "${only_in_deb};usr")
include(CPack)
