esr_add_package(filecache
  SOURCES CacheError.cpp FileCache.cpp FileCacheAccesses.cpp FileCacheWholeFile.cpp FileNotes.cpp
          TargetFile.cpp Together.cpp WriteBack.cpp
          logs/LogFormat.cpp logs/LogPools.cpp logs/LogReader.cpp logs/WriteLog.cpp
          nodes/Executor.cpp nodes/NodeMemory.cpp nodes/Nodes.cpp nodes/Pages.cpp nodes/Server.cpp
          recovery/Listing.cpp recovery/Replay.cpp recovery/StoredCache.cpp recovery/Survey.cpp
          versions/FileCopy.cpp versions/Versions.cpp
  DEPENDS ESR::storage)
target_link_libraries(esr_filecache PRIVATE -pthread)
