#include "solver/LostRowIndex.hpp"

#include <map>

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/RowBlocks.hpp"
#include "solver/StaticData.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/BlocksView.hpp"

namespace ESR {
namespace {

// Each rank keeps the roll for an even share of the span, and returns those who did not answer.
std::vector<GlobalOrdinal> absentRows(MPI_Comm comm, const System* before, const RowSpan& span) {
  const BlockPartition shares =
      BlockPartition::even(span.highest - span.lowest + 1, sizeOf(comm), 0);
  std::map<int, std::vector<BlockId>> answers;
  if (before != nullptr) {
    for (const GlobalOrdinal row : globalRowsOf(*before->map)) {
      const BlockId offset = row - span.lowest;
      answers[shares.cut({offset, 1}).front().shard].push_back(offset);
    }
  }
  SparseExchange exchange;
  for (const auto& [checker, offsets] : answers) exchange.post(checker, 0, pack(offsets));

  const BlockId first = shares.starts[rankIn(comm)];
  std::vector<bool> present(shares.starts[rankIn(comm) + 1] - first);
  for (const Message& message : exchange.deliver(comm)) {
    for (const BlockId offset : unpack<std::vector<BlockId>>(spanOf(message.body))) {
      present[offset - first] = true;
    }
  }
  std::vector<GlobalOrdinal> absent;
  for (BlockId i = 0; i < present.size(); ++i) {
    if (!present[i]) absent.push_back(span.lowest + static_cast<GlobalOrdinal>(first + i));
  }
  return absent;
}

}  // namespace

void submitGuessedRowIndex(Store& store, MPI_Comm comm, const System* before, const RowSpan& span,
                           const std::vector<BlockRange>& lost) {
  const std::vector<GlobalOrdinal> absent = absentRows(comm, before, span);
  const BlockPartition found = BlockPartition::ofSizes(gatherOnAll<BlockId>(comm, absent.size()));
  const BlockRange mine{found.starts[rankIn(comm)], absent.size()};
  const auto meanEntries = static_cast<int>(span.entries / (span.highest - span.lowest + 1));

  std::vector<Blocks> blocks;
  if (before != nullptr) blocks.push_back(packRowInfo(*before->matrix, before->firstPosition()));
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

}  // namespace ESR
