esr_add_package(comm
  SOURCES Bytes.cpp Collectives.cpp Communicators.cpp Evidence.cpp Job.cpp Mpi.cpp Observer.cpp
          Offspring.cpp Roster.cpp Ulfm.cpp
  DEPENDS MPI::MPI_CXX)
