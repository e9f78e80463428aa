// Carries out orders on this node. Each rank has one for its own, and the node's server one for
// those of other nodes.
#pragma once

#include <map>

#include "logs/LogPools.hpp"
#include "nodes/NodeMemory.hpp"

namespace ESR::Cache {

// The stripes of the file go round the ranks.
inline int homeOf(std::uint64_t offset, std::size_t ranks) {
  return static_cast<int>(offset / stripeSize % ranks);
}

class Executor {
 public:
  Executor(NodeMemory& memory, const std::vector<int>& seatOfRank, const TargetFile& file)
      : memory_(memory), seatOfRank_(seatOfRank), file_(file) {}

  // Errors are CacheError or ProcessFailure.
  Answer execute(const Order& order, const Pieces& pieces);
  void removeLogs();

 private:
  Answer dispatch(const Order& order, const Pieces& pieces);
  Pages& pagesOf(const Piece& piece);
  Answer reserve(const Pieces& pieces);
  void write(const Pieces& pieces, std::uint64_t time);
  Answer pause(std::uint64_t rank);
  void flush();
  void publish(const Mark& mark, bool dropsPages);
  void append(const Order& order, const Pieces& pieces);

  NodeMemory& memory_;
  const std::vector<int>& seatOfRank_;
  const TargetFile& file_;
  std::map<LogName, LogPools> logs_;
};

}  // namespace ESR::Cache
