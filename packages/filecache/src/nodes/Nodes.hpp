// The nodes of one cache, as one rank sees them.
#pragma once

#include "nodes/Server.hpp"

namespace ESR::Cache {

// For one thread at a time.
class Nodes {
 public:
  // Collective. The folder is this rank's, and need not exist.
  Nodes(SharedComm comm, std::string folder, std::uint64_t pageBytes, const TargetFile& file);

  MPI_Comm comm() const { return *comm_; }
  int rank() const { return rank_; }
  int count() const { return static_cast<int>(firstRanks_.size()); }
  const std::vector<int>& ofEachRank() const { return nodeOfRank_; }
  bool isFirstOnNode() const { return seatOfRank_[rank_] == 0; }
  // Collective.
  std::vector<std::string> foldersOf(const std::vector<int>& ranks) const;

  NodeState& state() const { return memory_->state(); }
  std::atomic<bool>& isInside() const { return memory_->isInside(seatOfRank_[rank_]); }
  Pages& ownPages() { return memory_->pages(seatOfRank_[rank_]); }

  // One errand for each node that is home to some of the bytes, which lie end to end in memory.
  std::vector<Errand> errandsFor(const Extents& extents, const std::byte* bytes) const;
  // The nodes work at the same time. An error is thrown when all have answered.
  void ask(std::vector<Errand>& errands);
  // From the node `first` to the one before `last`, or all.
  std::vector<Errand> askEach(const Order& order, int first = 0, int last = -1);
  // Throws ProcessFailure if a rank dies before the condition holds.
  void await(const std::function<bool()>& condition) const;

  // Once no rank gives orders any more.
  void removeLogs();

 private:
  void shareMemory(std::uint64_t pageBytes);

  SharedComm comm_;
  int rank_;
  std::string folder_;
  std::vector<int> nodeOfRank_;
  std::vector<int> seatOfRank_;
  std::vector<int> firstRanks_;
  std::optional<NodeMemory> memory_;
  std::optional<Executor> forThisRank_;
  std::optional<Executor> forOtherNodes_;
  std::optional<Server> server_;
};

}  // namespace ESR::Cache
