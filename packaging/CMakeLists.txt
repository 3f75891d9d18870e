# The files that `cmake --install` installs.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS loopscope_shared EXPORT loopscope-config INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../core/include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/loopscope)
write_basic_package_version_file(loopscope-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT loopscope-config NAMESPACE loopscope:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loopscope-config-version.cmake DESTINATION ${package_folder})

# The paths in loopscope.pc are relative, because the prefix can still change at install time.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(loopscope.pc.in loopscope.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loopscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(LOOPSCOPE_LIBRARY_ONLY)
  return()
endif()

# compress(FILE OUTPUT) omits the file's name and timestamp, so that the package is reproducible.
function(compress file output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET output PARENT_PATH directory)
  file(MAKE_DIRECTORY ${directory})
  execute_process(COMMAND gzip -9n INPUT_FILE ${file} OUTPUT_FILE ${output} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

install(TARGETS loopscope)
compress(${CMAKE_CURRENT_SOURCE_DIR}/loopscope.1 ${CMAKE_CURRENT_BINARY_DIR}/loopscope.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loopscope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES loopscope.service DESTINATION lib/systemd/system)
install(FILES loopscope.sysusers DESTINATION lib/sysusers.d RENAME loopscope.conf)
install(FILES copyright ../CHANGELOG.md TYPE DOC)
install(DIRECTORY ../docs/ TYPE DOC)
install(DIRECTORY ../examples DESTINATION ${CMAKE_INSTALL_DATADIR}/loopscope)

include(deb/Package.cmake)
