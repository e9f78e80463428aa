find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig)

function(esr_add_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  esr_set_warnings(${name})
  install(TARGETS ${name})
endfunction()

# The programs' parts are libraries so that the tests can link them.
function(esr_add_program_parts name)
  add_library(${name} STATIC ${ARGN})
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_include_directories(${name} PUBLIC .)
  esr_set_warnings(${name})
endfunction()

# For targets that must not load the library.
set(headers_of_comm $<TARGET_PROPERTY:esr_comm,INTERFACE_INCLUDE_DIRECTORIES>)

# A peer from another library, which `esr` loads when it is asked for.
set(module_dir ../${CMAKE_INSTALL_LIBDIR}/esr)
function(esr_add_module name source library)
  add_library(${name} MODULE ${source})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_link_libraries(${name} PRIVATE ${library} MPI::MPI_CXX)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${module_dir})
  target_include_directories(${name} PRIVATE ${headers_of_comm})
  esr_set_warnings(${name})
  add_dependencies(esr ${name})
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/esr)
endfunction()

esr_add_program_parts(esr_run_parts
  run/HostVisit.cpp run/Hosts.cpp run/Launch.cpp run/Machine.cpp run/MpiSettings.cpp run/Options.cpp
  run/Processes.cpp run/RecordFilter.cpp run/Scratch.cpp run/SilentRanks.cpp run/Tally.cpp
  run/Threads.cpp run/WarningFilter.cpp)
target_compile_definitions(esr_run_parts PRIVATE
  ESR_MPIRUN="${MPIEXEC_EXECUTABLE}" ESR_MPI_HAS_ULFM=$<BOOL:${ESR_MPI_HAS_ULFM}>
  ESR_HAVE_OPENMP=$<BOOL:${ESR_HAVE_OPENMP}>)
target_include_directories(esr_run_parts PUBLIC ${headers_of_comm})
esr_add_program(esr-run esr-run.cpp)
target_link_libraries(esr-run PRIVATE esr_run_parts)

if(ESR_ENABLE_TRILINOS)
  find_package(LibArchive 3.3.3 REQUIRED)
  find_package(ZLIB REQUIRED)
  esr_add_program_parts(esr_parts
    Refusal.cpp
    bench/Bandwidth.cpp bench/Command.cpp bench/Launcher.cpp bench/Suites.cpp bench/TimeSteps.cpp
    inspect/Command.cpp
    io/ConvectionDiffusion.cpp io/Galeri.cpp io/LineReader.cpp io/MatrixMarket.cpp io/Numbers.cpp
    io/OutputFile.cpp io/Plot.cpp
    io/Scattered.cpp io/Unpacked.cpp
    parameters/Command.cpp
    plan/Command.cpp plan/Model.cpp
    recover/Command.cpp
    solve/Checkpointed.cpp solve/Command.cpp solve/Events.cpp solve/Files.cpp solve/Kill.cpp
    solve/ListNumbers.cpp solve/Measurements.cpp solve/Methods.cpp solve/Modules.cpp
    solve/ParameterFile.cpp solve/Parameters.cpp solve/ProgressLine.cpp solve/Reports.cpp
    solve/Transactions.cpp)
  esr_add_instances(esr_parts SCALARS COMPLEX DEPENDS ESR::belos
    SOURCES io/OwnEntries.cpp io/Solution.cpp io/SystemFiles.cpp solve/Delivery.cpp solve/Peers.cpp
            solve/Problem.cpp solve/SolveCommand.cpp solve/StockBelos.cpp solve/Twins.cpp)
  esr_compile_alone(io/Galeri.cpp solve/Twins.cpp)
  target_link_libraries(esr_parts PUBLIC ESR::belos
                        PRIVATE ESR::filecache nlohmann_json::nlohmann_json LibArchive::LibArchive
                                ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
  # Galeri makes Tpetra's matrices through Xpetra.
  if(ESR_ENABLE_GALERI AND "Galeri" IN_LIST Trilinos_PACKAGE_LIST
     AND "Xpetra" IN_LIST Trilinos_PACKAGE_LIST)
    esr_import_trilinos(ESR_Galeri Galeri)
    target_link_libraries(esr_parts PRIVATE ESR_Galeri)
    set_source_files_properties(io/Galeri.cpp PROPERTIES COMPILE_DEFINITIONS ESR_HAVE_GALERI)
    set(ESR_HAVE_GALERI ON)
  endif()
  if(ESR_HAVE_PMDK)
    target_compile_definitions(esr_parts PRIVATE ESR_HAVE_PMDK)
    target_link_libraries(esr_parts PRIVATE ${ESR_PMEMOBJ_LIBRARY})
  endif()
  target_compile_definitions(esr_parts PRIVATE ESR_MODULE_DIRECTORY="${module_dir}")
  esr_add_program(esr esr.cpp)
  target_compile_definitions(esr PRIVATE ESR_VERSION="${PROJECT_VERSION}")
  target_link_libraries(esr PRIVATE esr_parts CLI11::CLI11)

  option(ESR_ENABLE_PETSC "Let esr bench compare with PETSc, where pkg-config finds it" ON)
  if(ESR_ENABLE_PETSC AND PkgConfig_FOUND)
    pkg_check_modules(PETSC IMPORTED_TARGET PETSc)
  endif()
  if(ESR_ENABLE_PETSC AND PETSC_FOUND)
    esr_add_module(esr_petsc modules/Petsc.cpp PkgConfig::PETSC)
    set(ESR_HAVE_PETSC ON)
  endif()
  option(ESR_ENABLE_HYPRE "Let esr bench compare with hypre, where it is found" ON)
  find_path(ESR_HYPRE_INCLUDE_DIR HYPRE.h PATH_SUFFIXES hypre)
  find_library(ESR_HYPRE_LIBRARY HYPRE)
  if(ESR_ENABLE_HYPRE AND ESR_HYPRE_INCLUDE_DIR AND ESR_HYPRE_LIBRARY)
    file(STRINGS ${ESR_HYPRE_INCLUDE_DIR}/HYPRE_utilities.h recent REGEX "HYPRE_Initialize\\(")
    if(recent)
      esr_add_module(esr_hypre modules/Hypre.cpp ${ESR_HYPRE_LIBRARY})
      target_include_directories(esr_hypre SYSTEM PRIVATE ${ESR_HYPRE_INCLUDE_DIR})
      set(ESR_HAVE_HYPRE ON)
    endif()
  endif()

  set(ESR_HAVE_ULFM ${ESR_MPI_HAS_ULFM})
  set(built_with "Trilinos ${Trilinos_VERSION}")
  foreach(part ULFM PMDK float complex MueLu Stratimikos Galeri PETSc hypre)
    string(TOUPPER ${part} name)
    string(APPEND built_with ", $<IF:$<BOOL:${ESR_HAVE_${name}}>,with,without> ${part}")
  endforeach()
  string(APPEND built_with ", $<IF:$<BOOL:${ESR_DEVICE_MEMORY}>,with,without> device memory")
  target_compile_definitions(esr PRIVATE "ESR_BUILT_WITH=\"${built_with}\"")
endif()
