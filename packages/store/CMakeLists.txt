esr_add_package(store
  SOURCES Blocks.cpp Catalog.cpp DataLoss.cpp Homes.cpp Medium.cpp Placement.cpp SparseExchange.cpp Store.cpp
  DEPENDS ESR::comm)
