include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ESR)
configure_package_config_file(cmake/ESRConfig.cmake.in ESRConfig.cmake
                              INSTALL_DESTINATION ${config_dir})
write_basic_package_version_file(ESRConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT ESRTargets NAMESPACE ESR:: FILE ESRExports.cmake DESTINATION ${config_dir})
install(FILES cmake/ESRDependencies.cmake
              ${PROJECT_BINARY_DIR}/ESRConfig.cmake
              ${PROJECT_BINARY_DIR}/ESRConfigVersion.cmake
        DESTINATION ${config_dir})
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY doc example DESTINATION ${CMAKE_INSTALL_DOCDIR})
