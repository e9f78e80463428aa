find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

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
  target_include_directories(${name} PUBLIC . ${PROJECT_SOURCE_DIR}/packages)
  esr_set_warnings(${name})
endfunction()

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
check_cxx_source_compiles([[
  #include <mpi.h>
  #include <mpi-ext.h>
  int main() { return MPIX_Comm_revoke(MPI_COMM_WORLD) == MPIX_ERR_REVOKED; }]] ESR_MPI_HAS_ULFM)

esr_add_program_parts(esr_run_parts
  run/Hosts.cpp run/Launch.cpp run/Options.cpp run/RecordFilter.cpp run/Tally.cpp)
target_compile_definitions(esr_run_parts PRIVATE
  ESR_MPIRUN="${MPIEXEC_EXECUTABLE}" ESR_MPI_HAS_ULFM=$<BOOL:${ESR_MPI_HAS_ULFM}>)
esr_add_program(esr-run esr-run.cpp)
target_link_libraries(esr-run PRIVATE esr_run_parts)

if(ESR_ENABLE_TRILINOS)
  esr_import_trilinos(ESR_Galeri Galeri)
  esr_add_program_parts(esr_parts
    inspect/Command.cpp
    io/Galeri.cpp io/LineReader.cpp io/MatrixMarket.cpp io/OutputFile.cpp io/Solution.cpp
    solve/Command.cpp solve/Events.cpp solve/Kill.cpp solve/Parameters.cpp solve/Problem.cpp
    solve/ProgressLine.cpp solve/Reports.cpp solve/StockBelos.cpp)
  esr_compile_alone(io/Galeri.cpp solve/StockBelos.cpp)
  target_link_libraries(esr_parts PUBLIC ESR::belos
                        PRIVATE ESR_Galeri nlohmann_json::nlohmann_json ZLIB::ZLIB)
  esr_add_program(esr esr.cpp)
  target_compile_definitions(esr PRIVATE ESR_VERSION="${PROJECT_VERSION}")
  target_link_libraries(esr PRIVATE esr_parts CLI11::CLI11)
endif()
