#include "app/MapMark.hpp"

#include "comm/Hash.hpp"
#include "comm/Mpi.hpp"
#include "linalg/Digest.hpp"

namespace ESR::ESR_INSTANCE {

std::vector<MapMark> marksOf(const Job& job, std::vector<std::uint64_t> digests) {
  const std::uint64_t owner = scramble(scramble(job.launchRank() + 1) + job.rank());
  for (std::uint64_t& each : digests) each = scramble(owner + each);
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, digests.data(), static_cast<int>(digests.size()),
                         MPI_UINT64_T, MPI_BXOR, job.libraryComm()));
  return digests;
}

MapMark markOf(const Job& job, const Map& map) {
  return marksOf(job, {digestOf(map)}).front();
}

}  // namespace ESR::ESR_INSTANCE
