// Reads the blocks of one entry from whichever ranks hold sound copies. All methods are collective,
// and strike the copies that they find corrupted from the entry.
#pragma once

#include "Catalog.hpp"
#include "Integrity.hpp"
#include "StoreParity.hpp"
#include "comm/SparseExchange.hpp"

namespace ESR {

class ShardReader {
 public:
  ShardReader(const Job& job, const Medium& medium, StoreParity& parity, Entry& entry)
      : job_(job), medium_(medium), parity_(parity), entry_(entry) {}

  // As the Store's.
  bool canLoad(const std::vector<BlockRange>& ranges);
  std::vector<Blocks> load(const std::vector<BlockRange>& ranges);

  // Every copy of these shards. A corrupted one stays on its medium until the next commit, since
  // a failure may bring back a catalog that lists it.
  void verify(const std::vector<int>& shards);

 private:
  MPI_Comm comm() const { return job_.libraryComm(); }
  // By any rank.
  std::vector<int> shardsAskedFor(const std::vector<BlockRange>& ranges) const;
  void requireCopies(const std::vector<int>& shards) const;
  // Returns what the other ranks want from this one.
  std::vector<Message> ask(const std::vector<BlockRange>& ranges,
                           std::vector<ShardCopy>& sourceOfPlace) const;
  // Serves nothing of a copy that it adds to `corrupted`.
  std::vector<Message> serve(const std::vector<Message>& requests,
                             std::vector<ShardCopy>& corrupted) const;

  const Job& job_;
  const Medium& medium_;
  StoreParity& parity_;
  Entry& entry_;
};

}  // namespace ESR
