find_path(ESR_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

esr_add_package(store
  SOURCES Blocks.cpp Catalog.cpp DataLoss.cpp Homes.cpp Integrity.cpp Medium.cpp Placement.cpp
          SparseExchange.cpp Store.cpp
  DEPENDS ESR::comm)
target_include_directories(esr_store PRIVATE ${ESR_XXHASH_INCLUDE_DIR})
