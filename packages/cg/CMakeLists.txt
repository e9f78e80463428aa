esr_add_package(cg
  SOURCES Adoption.cpp Assignment.cpp Depots.cpp Generations.cpp Handover.cpp Ifpack2.cpp
          InRamPolicy.cpp Iteration.cpp LocalSolve.cpp LostRowIndex.cpp NvramPolicy.cpp
          Persistence.cpp Preconditioner.cpp PreconditionerSource.cpp Protection.cpp Records.cpp
          Recovery.cpp Reform.cpp Report.cpp Request.cpp ResidualUpdate.cpp Residuals.cpp
          Resume.cpp Settings.cpp Signature.cpp Solve.cpp StaticData.cpp System.cpp Warning.cpp
  DEPENDS ESR::tpetra ESR::nvram)
