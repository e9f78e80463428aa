esr_add_package(tpetra
  SOURCES Assembly.cpp AugmentedSpMV.cpp Bands.cpp Columns.cpp Matrices.cpp MatrixProduct.cpp
          OperatorProduct.cpp RedundancyMap.cpp Routes.cpp
          RowBlocks.cpp Views.cpp
  DEPENDS ESR::store ESR_Trilinos)
