#include "Refusal.hpp"

#include <cstdlib>
#include <iostream>

#include "ExitStatus.hpp"
#include "comm/Mpi.hpp"

namespace ESR {

// mpirun kills the job when the first rank fails, so none may exit before the message is out.
int refuse(const std::string& message) {
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) {
    std::cerr << message;
    return ExitStatus::badInput;
  }
  MPI_Init(nullptr, nullptr);
  if (rankIn(MPI_COMM_WORLD) == 0) std::cerr << message;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return ExitStatus::badInput;
}

}  // namespace ESR
