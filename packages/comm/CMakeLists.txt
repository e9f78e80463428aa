esr_add_package(comm
  SOURCES Ballot.cpp Bulk.cpp Collectives.cpp Communicators.cpp DeathLog.cpp DerivedComms.cpp
          Endings.cpp Evidence.cpp Handlers.cpp Job.cpp LifeSigns.cpp Mpi.cpp Observer.cpp
          Roster.cpp SparseExchange.cpp Ulfm.cpp Warning.cpp
  DEPENDS MPI::MPI_CXX)
target_link_libraries(esr_comm PRIVATE -pthread ${CMAKE_DL_LIBS})
# Its thread and its exit handler outlive a dlclose().
target_link_options(esr_comm PRIVATE LINKER:-z,nodelete)

# MPICH has ULFM's macros but not all of its calls, so only a program that uses them can tell.
include(CheckSourceCompiles)
file(READ src/UlfmProbe.cpp.in probe)
block()
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  check_source_compiles(CXX "${probe}" ESR_MPI_HAS_ULFM)
endblock()

if(ESR_MPI_HAS_ULFM)
  target_compile_definitions(esr_comm PRIVATE ESR_HAVE_ULFM)
  # Only the header: the calls are those of the PMIx that Open MPI has loaded.
  set(hints ${MPI_CXX_INCLUDE_DIRS})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS APPEND /../../pmix2/include OUTPUT_VARIABLE debian)
  find_path(ESR_PMIX_INCLUDE_DIR pmix.h HINTS ${hints} ${debian} PATH_SUFFIXES pmix)
  if(ESR_PMIX_INCLUDE_DIR)
    target_include_directories(esr_comm SYSTEM PRIVATE ${ESR_PMIX_INCLUDE_DIR})
    target_compile_definitions(esr_comm PRIVATE ESR_HAVE_PMIX)
  else()
    message(WARNING "Without pmix.h, which ESR_PMIX_INCLUDE_DIR can name, a fatal MPI error on one "
                    "rank may leave the others waiting")
  endif()
endif()
