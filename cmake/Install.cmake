if(SKBUILD)
  return() # A wheel holds the extension and the command, which python/ installs.
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/detrec)

install(TARGETS detrec detrec_static EXPORT detrecTargets)
install(TARGETS detrec_command)
install(DIRECTORY include/detrec DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET detrec_command POST_BUILD COMMAND detrec_command --man > detrec.1 BYPRODUCTS detrec.1)
  install(FILES ${PROJECT_BINARY_DIR}/detrec.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(EXPORT detrecTargets NAMESPACE detrec:: DESTINATION ${package_dir})
configure_package_config_file(cmake/detrecConfig.cmake.in detrecConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(detrecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/detrecConfig.cmake ${PROJECT_BINARY_DIR}/detrecConfigVersion.cmake
        DESTINATION ${package_dir})

# Paths in the pkg-config file start at the file itself, so `cmake --install --prefix` and moved trees work.
set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH DETREC_PC_INCLUDEDIR ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN DETREC_PACKAGES " " DETREC_PC_REQUIRES)
string(REPLACE ">=" " >= " DETREC_PC_REQUIRES "${DETREC_PC_REQUIRES}")
configure_file(cmake/detrec.pc.in detrec.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/detrec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
