esr_add_package(app
  SOURCES ApplicationData.cpp Commit.cpp CommitArchive.cpp Context.cpp Placing.cpp
  DEPENDS ESR::solver)
