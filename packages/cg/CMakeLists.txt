esr_add_package(cg
  SOURCES Adoption.cpp Assignment.cpp Generations.cpp Handover.cpp Ifpack2.cpp InRamPolicy.cpp Iteration.cpp LocalSolve.cpp
          LostRowIndex.cpp Preconditioner.cpp PreconditionerSource.cpp Recovery.cpp Reform.cpp
          Report.cpp Request.cpp ResidualUpdate.cpp Residuals.cpp Settings.cpp Solve.cpp StaticData.cpp
          System.cpp Warning.cpp
  DEPENDS ESR::tpetra)
