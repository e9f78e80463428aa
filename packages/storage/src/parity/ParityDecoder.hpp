// Makes lost records again, from the checks and from the other records of their groups.
#pragma once

#include <mpi.h>

#include <functional>
#include <optional>
#include <vector>

#include "storage/Medium.hpp"

namespace ESR {

struct ParitySources {
  std::vector<ShardKey> parity;  // the parity records that this rank can read
  // Of one of those, or of a record whose finder is this rank. It need not be verified.
  std::function<std::optional<Bytes>(const ShardKey&)> read;
  // Collective. For each record, a rank that can read it, or -1.
  std::function<std::vector<int>(const std::vector<ShardKey>&)> findersOf;
  // The rank that is to have a record that none can read, or -1 if it is not wanted.
  std::function<int(const ShardKey&)> receiverOf;
};

// Collective; MPI_COMM_NULL stands for one process. Returns this rank's records, each with the
// checksum that it had. A record or a check that turns out damaged counts as lost.
std::map<ShardKey, Bytes> decodeLostRecords(MPI_Comm comm, const ParitySources& sources);

}  // namespace ESR
