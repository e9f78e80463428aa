#include "app/SolveGraph.hpp"

#include <cstring>

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/Digest.hpp"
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

MapMark markOf(const Job& job, const Map& map) {
  const std::uint64_t owner = scramble(scramble(job.launchRank() + 1) + job.rank());
  MapMark mark = scramble(owner + (localRows(map) > 0 ? digestOf(map) : 0));
  checkMpi(MPI_Allreduce(MPI_IN_PLACE, &mark, 1, MPI_UINT64_T, MPI_BXOR, job.libraryComm()));
  return mark;
}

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

bool SolveGraph::covers(int map, const Layout& layout) {
  const bool known = map < static_cast<int>(committed_.size());
  for (const int index : {0, 1}) {
    if (!onAnyRank(job_.libraryComm(), known && marks_[index] == committed_[map])) continue;
    covering_ = index;
    return store_.canLoad(entryOfGraph(index), lostPositions(layout, job_));
  }
  return false;
}

GlobalRows SolveGraph::load(const std::vector<BlockRange>& positions,
                            const std::vector<GlobalOrdinal>& ids) {
  return unpackGraph(store_.load(entryOfGraph(covering_), positions), ids);
}

void SolveGraph::follow(const Map& map, const std::vector<BlockRange>& positions,
                        const Replication& replication) {
  if (job_.size() == 1 || !store_.canLoad(entryOfGraph(covering_), positions)) return;
  const BlockId rows = localRows(map);
  const BlockId first =
      BlockPartition::ofSizes(gatherOnAll(job_.libraryComm(), rows)).starts[job_.rank()];
  const MapMark mark = markOf(job_, map);
  std::vector<Blocks> blocks;
  blocks.push_back(renumbered(store_.load(entryOfGraph(covering_), positions), {first, rows}));
  const int other = 1 - covering_;
  store_.submit(entryOfGraph(other), blocks, replication);
  marks_[other] = mark;
}

}  // namespace ESR::ESR_INSTANCE
