// Computes the checks over the records of a group's shards: the first of each, the second of each,
// and so on.
#pragma once

#include <mpi.h>

#include <set>

#include "storage/ParityGroups.hpp"
#include "storage/PoolSink.hpp"

namespace ESR {

// The entries of parity records. Only a recovery needs the second kind.
constexpr const char* parityOfVersion = "parity";
constexpr const char* parityOfStore = "parity of the store";

// Throws InvalidInput unless groups of that size can survive so many losses.
void checkParityGroupSize(int groupSize, int losses);

class ParityEncoder {
 public:
  struct Input {
    ShardKey key;
    std::size_t size;
    // Called only if its checks are new. Gives no pieces if it fails.
    std::function<Record()> read;

    static Input of(const Record& record) {
      return {record.key, totalSize(record.pieces), [record] { return record; }};
    }
  };
  struct Checks {
    std::vector<ShardKey> keys;         // of all that this rank is to hold for the inputs
    std::map<ShardKey, Bytes> records;  // those that are new
    std::string unread;                 // the entry of an input that could not be read
  };

  // Survives `losses` failure domains, or one less than there are.
  ParityEncoder(MPI_Comm comm, const std::vector<int>& domains, const std::vector<int>& rankOfShard,
                int groupSize, int losses);

  // On all ranks of a group together, with the records of the shards that each has. `held` are keys
  // from an earlier call, the same one on all.
  Checks encode(const char* entry, const std::vector<Input>& inputs,
                const std::set<ShardKey>& held = {});

  // At least the room for the checks over `count` records from each shard.
  void reserve(PoolPlan& plan, const std::function<std::size_t(int shard)>& sizeOf,
               int count) const;
  // The bytes of checks that this rank holds for each byte of its own, if all have as many.
  double share() const;

  std::size_t bytesSent = 0;

 private:
  class OfGroup;

  MPI_Comm comm_;
  int checks_;
  std::vector<ParityGroup> groups_;  // in which this rank has a seat
};

}  // namespace ESR
