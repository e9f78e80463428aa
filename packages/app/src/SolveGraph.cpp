#include "app/SolveGraph.hpp"

#include <cstring>

#include "comm/Collectives.hpp"
#include "linalg/RowBlocks.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

std::string entryOfGraph(int index) {
  return "graph " + std::to_string(index);
}

Blocks renumbered(const std::vector<Blocks>& pieces, BlockRange range) {
  std::vector<ByteSpan> rows;
  forEachBlock(pieces, [&](ByteSpan row) { rows.push_back(row); });
  Blocks blocks(range, [&](BlockId id) { return rows[id - range.first].size; });
  for (BlockId i = 0; i < range.count; ++i)
    std::memcpy(blocks.data(range.first + i), rows[i].data, rows[i].size);
  return blocks;
}

}  // namespace

void SolveGraph::note(const CrsMatrix& matrix, const Layout& layout, const Version& version,
                      const Replication& replication) {
  const auto isKept = [&](const Layout& some) {
    return some.owners == job_.members() &&
           std::any_of(version.maps.begin(), version.maps.end(),
                       [&](const KeptMap& map) { return map.layout == some; });
  };
  if (replication.replicas == 1 || job_.size() == 1 || !isKept(layout) || isKept(noted_)) return;
  std::vector<Blocks> blocks;
  blocks.push_back(packGraph(*matrix.getCrsGraph(), layout.starts[job_.rank()]));
  store_.stageRemoval(entryOfGraph(1));
  store_.submit(entryOfGraph(0), blocks, replication);
  noted_ = layout;
  layouts_ = {layout, Layout()};
}

// A drafted spare knows of no layout.
bool SolveGraph::covers(const Layout& layout) {
  for (const int index : {0, 1}) {
    if (!onAnyRank(job_.libraryComm(), layouts_[index] == layout)) continue;
    covering_ = index;
    return store_.canLoad(entryOfGraph(index), lostPositions(layout, job_));
  }
  return false;
}

GlobalRows SolveGraph::load(const std::vector<BlockRange>& positions,
                            const std::vector<GlobalOrdinal>& ids) {
  return unpackGraph(store_.load(entryOfGraph(covering_), positions), ids);
}

void SolveGraph::follow(const std::vector<BlockRange>& positions, const Replication& replication) {
  if (job_.size() == 1 || !store_.canLoad(entryOfGraph(covering_), positions)) return;
  BlockId rows = 0;
  for (const BlockRange& range : positions) rows += range.count;
  const Layout layout{job_.members(),
                      BlockPartition::ofSizes(gatherOnAll(job_.libraryComm(), rows)).starts};
  std::vector<Blocks> blocks;
  blocks.push_back(
      renumbered(store_.load(entryOfGraph(covering_), positions), layout.rowsOf(job_.rank())));
  const int other = 1 - covering_;
  store_.submit(entryOfGraph(other), blocks, replication);
  layouts_[other] = layout;
}

}  // namespace ESR::ESR_INSTANCE
