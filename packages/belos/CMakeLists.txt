esr_add_package(belos
  SOURCES BelosOutput.cpp Commit.cpp CommitArchive.cpp Context.cpp Keeper.cpp Manager.cpp OwnJob.cpp
          ParameterReader.cpp Parameters.cpp Placing.cpp ProblemExtras.cpp SolMgr.cpp
  DEPENDS ESR::cg)
