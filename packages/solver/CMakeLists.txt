esr_add_package(solver
  SOURCES StopReason.cpp iteration/Lanczos.cpp preconditioners/PreconditionerSpec.cpp
          recovery/Adoption.cpp recovery/GraphCut.cpp saving/Period.cpp setup/ParameterReader.cpp
          setup/Resilience.cpp setup/Settings.cpp
  FOR_EACH_SCALAR
          Reporting.cpp Solve.cpp
          iteration/Audit.cpp iteration/Iteration.cpp iteration/Method.cpp iteration/Residuals.cpp
          pools/InvariantPolicy.cpp pools/Persistence.cpp pools/PoolPolicy.cpp
          pools/Records.cpp pools/Resume.cpp
          preconditioners/CoarseSolver.cpp preconditioners/FusedChebyshev.cpp
          preconditioners/Ifpack2.cpp preconditioners/MueLu.cpp preconditioners/Multigrid.cpp
          preconditioners/Preconditioner.cpp preconditioners/PreconditionerSource.cpp
          recovery/Assignment.cpp recovery/LocalSolve.cpp recovery/LostGraph.cpp
          recovery/LostRowIndex.cpp recovery/Rebuild.cpp recovery/Recovery.cpp
          recovery/RescuedSolution.cpp recovery/RowTransfer.cpp
          saving/Generations.cpp saving/InRamPolicy.cpp saving/Protection.cpp saving/StaticData.cpp
          setup/FirstState.cpp setup/Request.cpp setup/Signature.cpp setup/Start.cpp
          setup/System.cpp
  DEPENDS ESR::linalg)
esr_add_interface(cg DEPENDS ESR::solver)
esr_compile_alone(src/preconditioners/Ifpack2.cpp src/preconditioners/MueLu.cpp)

if(ESR_HAVE_MUELU)
  set_source_files_properties(src/preconditioners/MueLu.cpp
                              PROPERTIES COMPILE_DEFINITIONS ESR_HAVE_MUELU)
  target_link_libraries(esr_solver PRIVATE ESR_MueLu)
endif()
