esr_add_package(comm
  SOURCES Bulk.cpp Collectives.cpp Communicators.cpp Evidence.cpp Job.cpp Mpi.cpp Observer.cpp
          Offspring.cpp Roster.cpp Ulfm.cpp
  DEPENDS MPI::MPI_CXX)
