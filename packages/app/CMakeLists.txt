esr_add_package(app
  FOR_EACH_SCALAR ApplicationData.cpp Commit.cpp CommitArchive.cpp CommittedMap.cpp Context.cpp
                  ContextState.cpp MapMark.cpp Placing.cpp Shares.cpp SolveGraph.cpp Variable.cpp
  DEPENDS ESR::solver)
