find_path(ESR_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(ESR_ISAL_INCLUDE_DIR isa-l/erasure_code.h REQUIRED)
find_library(ESR_ISAL_LIBRARY isal REQUIRED)
find_library(ESR_PMEMOBJ_LIBRARY pmemobj)
find_library(ESR_PMEM_LIBRARY pmem)

esr_add_package(storage
  SOURCES Placement.cpp PoolArrays.cpp
          checkpoints/CInterface.cpp checkpoints/Checkpoints.cpp checkpoints/Chunk.cpp
          checkpoints/Copier.cpp checkpoints/SavedCheckpoint.cpp
          parity/ParityCode.cpp parity/ParityDecoder.cpp parity/ParityEncoder.cpp
          parity/ParityGroups.cpp parity/ParityRecord.cpp
          pools/Directories.cpp pools/FileDevice.cpp pools/LocalSink.cpp pools/MappedDevice.cpp
          pools/MappedPool.cpp pools/PmdkDevice.cpp
          pools/PoolDirectory.cpp pools/PoolFormat.cpp pools/PoolName.cpp pools/PoolReader.cpp
          pools/PoolWriter.cpp
          remote/RemoteDirectory.cpp remote/StorageServer.cpp remote/Window.cpp
          store/BlockPartition.cpp store/Blocks.cpp store/Catalog.cpp store/DataLoss.cpp
          store/Integrity.cpp store/PoolMedium.cpp store/ShardReader.cpp store/Store.cpp
          store/StoreParity.cpp
          versions/PeerCopies.cpp versions/PoolSeries.cpp versions/PoolSet.cpp
          versions/RecordIndex.cpp versions/VersionSearch.cpp versions/VersionWriter.cpp
  DEPENDS ESR::comm)
esr_add_interface(store DEPENDS ESR::storage)
esr_add_interface(nvram DEPENDS ESR::storage)
find_package(Threads REQUIRED)
target_link_libraries(esr_storage PRIVATE ${CMAKE_THREAD_LIBS_INIT} ${ESR_ISAL_LIBRARY})
target_include_directories(esr_storage PRIVATE ${ESR_XXHASH_INCLUDE_DIR} ${ESR_ISAL_INCLUDE_DIR})

option(ESR_ENABLE_PMDK "Use libpmemobj where it is found; without it, pools are plain files" ON)
if(ESR_ENABLE_PMDK AND ESR_PMEMOBJ_LIBRARY AND ESR_PMEM_LIBRARY)
  target_compile_definitions(esr_storage PRIVATE ESR_HAVE_PMDK)
  target_link_libraries(esr_storage PRIVATE ${ESR_PMEMOBJ_LIBRARY} ${ESR_PMEM_LIBRARY})
  set(ESR_HAVE_PMDK ON PARENT_SCOPE)
endif()
