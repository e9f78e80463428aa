esr_add_package(app
  SOURCES ApplicationData.cpp Commit.cpp CommitArchive.cpp CommittedMap.cpp Context.cpp
          Placing.cpp Shares.cpp SolveGraph.cpp Variable.cpp
  DEPENDS ESR::solver)
