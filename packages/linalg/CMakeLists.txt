configure_file(ESR_Config.hpp.in include/ESR_Config.hpp)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/include/ESR_Config.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/esr)
add_library(esr_config INTERFACE)
target_include_directories(esr_config INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)

set(product HostProduct.cpp)
if(ESR_DEVICE_MEMORY)
  set(product DeviceProduct.cpp)
endif()
esr_add_package(linalg
  SOURCES Routes.cpp
  FOR_EACH_SCALAR Assembly.cpp AugmentedSpMV.cpp Digest.cpp HostArrays.cpp Matrices.cpp
                  MatrixProduct.cpp Norms.cpp OperatorProduct.cpp PointMatrix.cpp RedundancyMap.cpp
                  RowBlocks.cpp RowGroups.cpp RowScales.cpp Views.cpp ${product}
  DEPENDS ESR::storage ESR::kernels ESR_Trilinos $<BUILD_INTERFACE:esr_config>)
esr_add_interface(tpetra DEPENDS ESR::linalg)
