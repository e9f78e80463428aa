esr_add_package(linalg
  SOURCES Assembly.cpp AugmentedSpMV.cpp Digest.cpp Matrices.cpp
          MatrixProduct.cpp Norms.cpp OperatorProduct.cpp PointMatrix.cpp RedundancyMap.cpp
          Routes.cpp RowBlocks.cpp RowGroups.cpp RowScales.cpp Views.cpp
  DEPENDS ESR::storage ESR::kernels ESR_Trilinos)
esr_add_interface(tpetra DEPENDS ESR::linalg)
