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

void SolveGraph::note(const CrsMatrix& matrix, const Layout& layout,
                      const Replication& replication) {
  const auto isCommitted = [&](MapMark mark) {
    return onAnyRank(job_.libraryComm(),
                     std::count(committed_.begin(), committed_.end(), mark) > 0);
  };
  if (replication.replicas == 1 || job_.size() == 1 || isCommitted(noted_)) return;
  const MapMark mark = markOf(job_, *matrix.getRowMap());
  if (!isCommitted(mark)) return;
  std::vector<Blocks> blocks;
  blocks.push_back(packGraph(*matrix.getCrsGraph(), layout.starts[job_.rank()]));
  store_.stageRemoval(entryOfGraph(1));
  store_.submit(entryOfGraph(0), blocks, replication);
  noted_ = mark;
  marks_ = {mark, 0};
}

std::optional<int> SolveGraph::entryFor(int map, const Layout& layout) {
  const bool known = map < static_cast<int>(committed_.size());
  for (const int entry : {0, 1}) {
    if (!onAnyRank(job_.libraryComm(), known && marks_[entry] == committed_[map])) continue;
    if (store_.canLoad(entryOfGraph(entry), lostPositions(layout, job_))) return entry;
    break;
  }
  return std::nullopt;
}

GlobalRows SolveGraph::load(int entry, const std::vector<BlockRange>& positions,
                            const std::vector<GlobalOrdinal>& ids) {
  return unpackGraph(store_.load(entryOfGraph(entry), positions), ids);
}

void SolveGraph::follow(int entry, const Map& map, const std::vector<BlockRange>& positions,
                        const Replication& replication) {
  if (job_.size() == 1 || !store_.canLoad(entryOfGraph(entry), positions)) return;
  const BlockId rows = localRows(map);
  const BlockId first =
      BlockPartition::ofSizes(gatherOnAll(job_.libraryComm(), rows)).starts[job_.rank()];
  const MapMark mark = markOf(job_, map);
  std::vector<Blocks> blocks;
  blocks.push_back(renumbered(store_.load(entryOfGraph(entry), positions), {first, rows}));
  const int other = 1 - entry;
  store_.submit(entryOfGraph(other), blocks, replication);
  marks_[other] = mark;
}

}  // namespace ESR::ESR_INSTANCE
