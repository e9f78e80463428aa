esr_add_package(comm
  SOURCES Bytes.cpp Collectives.cpp Evidence.cpp Job.cpp Mpi.cpp Observer.cpp Roster.cpp Ulfm.cpp
  DEPENDS MPI::MPI_CXX)
