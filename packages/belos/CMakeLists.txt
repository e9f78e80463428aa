esr_add_package(belos
  SOURCES Registration.cpp
  FOR_EACH_SCALAR BelosOutput.cpp Manager.cpp OwnJob.cpp Parameters.cpp ProblemExtras.cpp
                  SolverBase.cpp Solvers.cpp
  DEPENDS ESR::app ESR::methods)
