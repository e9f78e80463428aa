#include "solver/LostRowIndex.hpp"

#include <map>

#include "comm/Collectives.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "solver/StaticData.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/BlocksView.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// Those of this rank's even share of the span that no survivor has.
std::vector<GlobalOrdinal> absentRows(const Job& job, const System* before, const RowSpan& span) {
  const std::vector<BlockId> starts =
      BlockPartition::even(span.highest - span.lowest + 1, job.size(), 0).starts;
  std::vector<GlobalOrdinal> share(starts[job.rank() + 1] - starts[job.rank()]);
  std::iota(share.begin(), share.end(), span.lowest + starts[job.rank()]);
  std::vector<int> owners(share.size());
  makeMap(before != nullptr ? globalRowsOf(*before->map) : std::vector<GlobalOrdinal>(),
          span.indexBase, asTeuchos(job.sharedComm()))
      ->getRemoteIndexList(Teuchos::ArrayView<const GlobalOrdinal>(share),
                           Teuchos::ArrayView<int>(owners));
  std::vector<GlobalOrdinal> absent;
  for (std::size_t i = 0; i < share.size(); ++i) {
    if (owners[i] < 0) absent.push_back(share[i]);
  }
  return absent;
}

}  // namespace

void submitGuessedRowIndex(Store& store, const Job& job, const System* before, const RowSpan& span,
                           const std::vector<BlockRange>& lost) {
  const std::vector<GlobalOrdinal> absent = absentRows(job, before, span);
  const BlockPartition found =
      BlockPartition::ofSizes(gatherOnAll<BlockId>(job.libraryComm(), absent.size()));
  const BlockRange mine{found.starts[job.rank()], absent.size()};
  const auto meanEntries = static_cast<int>(span.entries / (span.highest - span.lowest + 1));

  std::vector<Blocks> blocks;
  if (before != nullptr)
    blocks.push_back(packRowInfo(*before->map, before->matrix.get(), before->firstPosition()));
  BlockId passed = 0;
  for (const BlockRange& positions : lost) {
    const BlockRange part = overlap({passed, positions.count}, mine);
    std::vector<RowInfo> rows;
    for (BlockId i = part.first; i < part.end(); ++i) {
      rows.push_back({absent[i - mine.first], meanEntries});
    }
    if (!rows.empty()) blocks.push_back(packRowInfo(rows, positions.first + part.first - passed));
    passed += positions.count;
  }

  Replication once;
  once.replicas = 1;
  store.submit(rowIndexEntry, blocks, once);
}

}  // namespace ESR::ESR_INSTANCE
