# A .deb and a tarball, both for the system whose Trilinos and MPI they were built with.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME esr)
set(CPACK_PACKAGE_FILE_NAME esr-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The ESR developers")
set(CPACK_PACKAGE_DESCRIPTION "Belos solvers whose solves survive the death of MPI ranks.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What an application needs in order to build and to run.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "trilinos-all-dev, libptscotch-dev, libopenmpi-dev, openmpi-bin")
include(CPack)
