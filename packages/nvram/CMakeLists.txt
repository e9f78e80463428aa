find_library(ESR_PMEMOBJ_LIBRARY pmemobj)
find_library(ESR_PMEM_LIBRARY pmem)

esr_add_package(nvram
  SOURCES Depot.cpp Directories.cpp
          FileDevice.cpp LocalShelf.cpp PmdkDevice.cpp PoolFormat.cpp PoolName.cpp
          PoolReader.cpp PoolWriter.cpp RemoteDepot.cpp StorageServer.cpp Window.cpp
          checkpoint/Buddies.cpp checkpoint/Checkpoints.cpp checkpoint/Chunk.cpp
          checkpoint/CInterface.cpp checkpoint/Copier.cpp checkpoint/Shadow.cpp
          checkpoint/Survey.cpp
  DEPENDS ESR::store)
find_package(Threads REQUIRED)
target_link_libraries(esr_nvram PRIVATE ${CMAKE_THREAD_LIBS_INIT})
target_include_directories(esr_nvram PRIVATE ${ESR_XXHASH_INCLUDE_DIR})

option(ESR_ENABLE_PMDK "Use libpmemobj where it is found; without it, pools are plain files" ON)
if(ESR_ENABLE_PMDK AND ESR_PMEMOBJ_LIBRARY AND ESR_PMEM_LIBRARY)
  target_compile_definitions(esr_nvram PRIVATE ESR_HAVE_PMDK)
  target_link_libraries(esr_nvram PRIVATE ${ESR_PMEMOBJ_LIBRARY} ${ESR_PMEM_LIBRARY})
  set(ESR_HAVE_PMDK ON PARENT_SCOPE)
endif()
