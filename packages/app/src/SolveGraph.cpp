#include "app/SolveGraph.hpp"

#include "comm/Collectives.hpp"
#include "linalg/RowBlocks.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

constexpr const char* graphEntry = "graph";

}  // namespace

void SolveGraph::note(const CrsMatrix& matrix, const Layout& layout, const Version& version,
                      Replication replication) {
  const auto isKept = [&](const Layout& some) {
    return some.owners == job_.members() &&
           std::any_of(version.maps.begin(), version.maps.end(),
                       [&](const KeptMap& map) { return map.layout == some; });
  };
  if (replication.replicas == 1 || job_.size() == 1 || !isKept(layout) || isKept(layout_)) return;
  replication.submitterKeepsOriginal = true;
  std::vector<Blocks> blocks;
  blocks.push_back(packGraph(*matrix.getCrsGraph(), layout.starts[job_.rank()]));
  store_.submit(graphEntry, blocks, replication);
  layout_ = layout;
}

// A drafted spare knows of no layout.
bool SolveGraph::covers(const Layout& layout) {
  return onAnyRank(job_.libraryComm(), layout_ == layout) &&
         store_.canLoad(graphEntry, lostPositions(layout, job_));
}

GlobalRows SolveGraph::load(const std::vector<BlockRange>& positions,
                            const std::vector<GlobalOrdinal>& ids) {
  return unpackGraph(store_.load(graphEntry, positions), ids);
}

}  // namespace ESR::ESR_INSTANCE
