#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ESR_Blocks.hpp"
#include "ESR_Job.hpp"

namespace ESR {

/// How a Store keeps an entry.
struct Replication {
  /// Copies of each block, each in another failure domain; fewer if the domains are fewer.
  int replicas = 2;
  FailureDomain failureDomain = FailureDomain::Auto;
  /// If not 0, runs of this many blocks are dealt to the ranks in a pseudo-random order, so that
  /// many ranks share the work of serving what one rank lost.
  BlockId permutationRange = 0;
  /// The submitter's own data counts as the first replica, and is neither copied nor served. Each
  /// rank then submits one range, in rank order, and repair() can only copy from the other
  /// replicas.
  bool submitterKeepsOriginal = false;
  /// For Store::stageChanges(): what a rank makes does not depend on `first`. Its copies in RAM can
  /// then stay where they are after a failure, although the blocks get other numbers.
  bool blocksIgnoreTheirNumbers = false;
  /// If not 0, each block has one copy. Parity over groups of up to this many ranks, at most 255,
  /// takes the place of the other replicas, and survives as many losses.
  int parityGroupSize = 0;
};

class LentBlocks;
class Medium;

/// Named sets of numbered blocks, replicated in the memory of a Job's ranks.
///
/// The methods that are not const are collective over the working ranks, inside Job::run(). A
/// drafted spare needs only its own, empty Store.
class Store {
 public:
  explicit Store(Job& job);
  /// On one of ESR's other media.
  Store(Job& job, std::unique_ptr<Medium> medium);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// stage() and commit() in one.
  void submit(const std::string& name, const std::vector<Blocks>& blocks,
              const Replication& replication = {});

  /// Distributes a new version of an entry, which nobody sees before commit(). The ranks' blocks
  /// together must be numbered from 0, each once. A failure discards what is staged.
  void stage(const std::string& name, const std::vector<Blocks>& blocks,
             const Replication& replication = {});

  /// stage() for an entry of which each rank has the next `count` blocks, in rank order. A rank's
  /// blocks are made and sent only if its `digest` differs from the committed one, or a failure has
  /// come between: see Replication::blocksIgnoreTheirNumbers.
  void stageChanges(const std::string& name, BlockId count, std::uint64_t digest,
                    const std::function<Blocks(BlockId first)>& make,
                    const Replication& replication = {});

  /// Has the next commit() drop the committed version of an entry, if there is one.
  void stageRemoval(const std::string& name);

  /// Replaces all the staged entries at once. If a rank dies meanwhile, every survivor keeps the
  /// previous versions whole.
  void commit();

  /// Gives each rank the blocks that it asks for, in the order asked and possibly in more pieces.
  /// Throws UnrecoverableFailure on all ranks if any of them has no copy left.
  std::vector<Blocks> load(const std::string& name, const std::vector<BlockRange>& ranges);

  /// Whether load() would find what all the ranks ask for.
  bool canLoad(const std::string& name, const std::vector<BlockRange>& ranges);

  /// Makes new copies in place of those on dead ranks. No surviving copy moves. Parity is computed
  /// anew, over new groups.
  void repair();

  /// How many blocks the entry has, or nothing if it has never been committed.
  std::optional<BlockId> blockCount(const std::string& name);

  /// The launch ranks of the living ranks that hold a copy of a block.
  std::vector<int> holders(const std::string& name, BlockId id);

  /// The bytes that this rank holds.
  std::size_t bytesHeld() const;

 private:
  friend std::size_t stageLentChanges(Store& store, const std::string& name, BlockId count,
                                      std::uint64_t digest,
                                      const std::function<LentBlocks(BlockId)>& lend,
                                      const Replication& replication);

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ESR
