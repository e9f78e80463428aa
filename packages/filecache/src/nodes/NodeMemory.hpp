// What the ranks of one node share: a file beside the pools, which loses its name once all map it.
#pragma once

#include <atomic>
#include <memory>

#include "nodes/Pages.hpp"

namespace ESR::Cache {

struct NodeState {
  std::atomic<std::uint64_t> pausedBy;  // a rank plus one, or 0
  std::atomic<bool> isBroken;           // the logs and the pages may disagree
  std::atomic<int> copiers;             // ranks that are copying the file, which holds pauses off
  Mark mark;                            // changes only during a pause
  alignas(PoolFormat::alignment) std::atomic<bool> isDirty;
  std::atomic<std::uint64_t> clock;
  std::atomic<std::uint64_t> end;
};

// A seat is a rank's place among those of its node.
class NodeMemory {
 public:
  // One rank creates it before the others open it. Errors are std::runtime_error.
  NodeMemory(const std::string& path, bool creates, int seats, std::uint64_t pageBytesOfEach);

  int seats() const { return static_cast<int>(pages_.size()); }
  NodeState& state() const { return *reinterpret_cast<NodeState*>(memory_.get()); }
  // Whether that rank is inside a read or a write.
  std::atomic<bool>& isInside(int seat) const;
  Pages& pages(int seat) { return pages_[seat]; }

 private:
  File file_;
  std::shared_ptr<std::byte> memory_;
  std::vector<Pages> pages_;
};

}  // namespace ESR::Cache
