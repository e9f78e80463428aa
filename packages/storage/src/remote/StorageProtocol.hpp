// What a compute rank asks of a storage rank or a waiting spare. Each order is answered, in the
// order given.
#pragma once

#include "storage/StorageRanks.hpp"

namespace ESR {

struct Order {
  enum class Kind { Create, Write, Erase, Close, List, Read, Remove, TellDirectory };

  Kind kind = Kind::List;
  Location location;
  PoolName name;
  PoolPlan plan = {};                          // Create
  ShardKey key = {};                           // Write, Erase, Read
  std::vector<std::uint64_t> pieceSizes = {};  // Write: the pieces follow, or go through the window
  std::uint64_t checksum = 0;                  // Write
  Scrutiny scrutiny = Scrutiny::Directories;   // List
  Removal removal = {};                        // Remove
  int activity = 0;                            // TellDirectory

  auto fields() {
    return std::tie(kind, location, name, plan, key, pieceSizes, checksum, scrutiny, removal,
                    activity);
  }
};

// A body of this size follows: the text of the error if it failed.
struct Answer {
  std::uint64_t failed = 0;
  std::uint64_t bodySize = 0;
  std::uint64_t offset = 0;  // for a Write through the window, which is answered before and after
};

}  // namespace ESR
