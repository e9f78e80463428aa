esr_add_package(cg
  SOURCES Adoption.cpp Assignment.cpp Audit.cpp Depots.cpp Digest.cpp FirstState.cpp
          Generations.cpp Handover.cpp
          Ifpack2.cpp InRamPolicy.cpp InvariantPolicy.cpp Iteration.cpp Lanczos.cpp LocalSolve.cpp
          LostRowIndex.cpp MueLu.cpp Multigrid.cpp Norms.cpp NvramPolicy.cpp Period.cpp Persistence.cpp
          Preconditioner.cpp PreconditionerSource.cpp PreconditionerSpec.cpp Protection.cpp
          Rebuild.cpp Records.cpp Recovery.cpp Reform.cpp Reporting.cpp Request.cpp
          ResidualUpdate.cpp Residuals.cpp Resume.cpp RowScales.cpp
          Settings.cpp Signature.cpp Solve.cpp Start.cpp
          StaticData.cpp System.cpp Warning.cpp
  DEPENDS ESR::tpetra ESR::nvram)
esr_compile_alone(src/Ifpack2.cpp src/MueLu.cpp)

if(ESR_HAVE_MUELU)
  set_source_files_properties(src/MueLu.cpp PROPERTIES COMPILE_DEFINITIONS ESR_HAVE_MUELU)
  target_link_libraries(esr_cg PRIVATE ESR_MueLu)
endif()
