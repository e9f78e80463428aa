#include "app/Placing.hpp"

#include <unordered_set>

#include "comm/Roster.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "solver/Adoption.hpp"
#include "storage/BlockPartition.hpp"

namespace ESR {
namespace {

void appendPosition(std::vector<BlockRange>& ranges, BlockId position) {
  if (ranges.empty() || ranges.back().end() != position) ranges.push_back({position, 0});
  ++ranges.back().count;
}

std::vector<BlockRange> shareOfThisRank(const Job& job, const Layout& layout, int rowBlockSize) {
  const bool inBlocks = std::all_of(layout.starts.begin(), layout.starts.end(),
                                    [&](BlockId start) { return start % rowBlockSize == 0; });
  const int group = inBlocks ? rowBlockSize : 1;
  const std::vector<int> dead = deadOwners(layout, job);
  if (static_cast<int>(dead.size()) == layout.ranks()) {
    const std::vector<BlockId> starts =
        BlockPartition::even(layout.starts.back() / group, job.size(), 0).starts;
    return {{starts[job.rank()] * group, (starts[job.rank() + 1] - starts[job.rank()]) * group}};
  }

  const MemberIndex shardOf(layout.owners);
  const MemberIndex rankOf(job.members());
  std::vector<Survivor> survivors;
  for (const int member : job.members()) {
    const bool spare = !shardOf.contains(member);
    survivors.push_back(
        {spare ? 0 : static_cast<long long>(layout.rowsOf(shardOf[member]).count), spare});
  }
  std::vector<LostPart> lost;
  for (const int shard : dead) {
    const BlockRange rows = layout.rowsOf(shard);
    LostPart& part = lost.emplace_back(LostPart{rows.first, std::vector<int>(rows.count, 1), {}});
    for (const int beside : {shard - 1, shard + 1}) {
      if (beside < 0 || beside == layout.ranks() || !rankOf.contains(layout.owners[beside]))
        continue;
      part.neighbours.push_back(
          {rankOf[layout.owners[beside]], 1, beside < shard ? 0 : static_cast<double>(rows.count)});
    }
  }
  std::vector<BlockRange> share = grantedTo(job.rank(), planAdoption(survivors, lost, group));
  if (shardOf.contains(job.launchRank()))
    share.insert(share.begin(), layout.rowsOf(shardOf[job.launchRank()]));
  return share;
}

}  // namespace

Placing placeRows(const Job& job, Store& store, const std::string& entry, const KeptMap& kept,
                  int rowBlockSize, const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  const std::vector<BlockRange> share = kept.replicated
                                            ? std::vector{kept.layout.rowsOf(0)}
                                            : shareOfThisRank(job, kept.layout, rowBlockSize);
  const std::vector<RowInfo> rows = unpackRowInfo(store.load(entry, share));
  Placing placing;
  std::vector<GlobalOrdinal> ids;
  std::unordered_set<GlobalOrdinal> seen;  // In a map with overlap, a rank may adopt a row it has.
  auto row = rows.begin();
  for (const BlockRange& range : share) {
    for (BlockId position = range.first; position < range.end(); ++position, ++row) {
      if (!seen.insert(row->row).second) continue;
      ids.push_back(row->row);
      appendPosition(placing.positions, position);
    }
  }
  placing.map =
      kept.replicated
          ? Teuchos::rcp(new const Map(ids.size(), kept.indexBase, comm, Tpetra::LocallyReplicated))
          : makeMap(ids, kept.indexBase, comm);
  return placing;
}

Placing placeRowsLike(const Placing& from, const Teuchos::RCP<const Map>& target) {
  const OwnedColumns here(localRows(*from.map), 1);
  int row = 0;
  for (const BlockRange& range : from.positions) {
    for (BlockId position = range.first; position < range.end(); ++position)
      here(row++, 0) = static_cast<double>(position);
  }
  const OwnedColumns there(localRows(*target), 1);
  copyIn(*redistribute(asTpetra(from.map, *here), target), *there);
  Placing placing{target, {}};
  for (row = 0; row < localRows(*target); ++row)
    appendPosition(placing.positions, static_cast<BlockId>(there(row, 0)));
  return placing;
}

}  // namespace ESR
