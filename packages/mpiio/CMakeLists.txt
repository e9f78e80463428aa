# It defines MPI's own functions, so only programs that ask for it may link it.
esr_add_package(mpiio
  SOURCES Accesses.cpp Datatype.cpp Handle.cpp Hints.cpp Interposed.cpp Opening.cpp OpenFiles.cpp
          Reporting.cpp View.cpp
  DEPENDS ESR::filecache)
# MPI 4 deprecates calls whose successors Open MPI 4 and 5 lack.
target_compile_options(esr_mpiio PRIVATE -Wno-deprecated-declarations)

block()
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  check_source_compiles(CXX "#include <mpi.h>\nint main() { return &PMPI_File_write_at_c == 0; }"
                        ESR_MPI_HAS_LARGE_COUNTS)
endblock()
if(ESR_MPI_HAS_LARGE_COUNTS)
  target_compile_definitions(esr_mpiio PRIVATE ESR_HAVE_LARGE_COUNTS)
endif()
