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
  // Of one of those, or of a record that finderOf() puts on this rank. It need not be verified.
  std::function<std::optional<Bytes>(const ShardKey&)> read;
  // These two give the same on all ranks. The rank that can read a record, if any can.
  std::function<std::optional<int>(const ShardKey&)> finderOf;
  // The rank that is to have a record that none can read, if it is wanted.
  std::function<std::optional<int>(const ShardKey&)> receiverOf;
};

// Collective; MPI_COMM_NULL stands for one process. Returns this rank's records, each with the
// checksum that it had. A record or a check that turns out damaged counts as lost.
std::map<ShardKey, Bytes> decodeLostRecords(MPI_Comm comm, const ParitySources& sources);

}  // namespace ESR
