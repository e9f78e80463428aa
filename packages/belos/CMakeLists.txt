esr_add_package(belos
  SOURCES BelosOutput.cpp Manager.cpp OwnJob.cpp Parameters.cpp ProblemExtras.cpp SolMgr.cpp
  DEPENDS ESR::app)
