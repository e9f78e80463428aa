#include "Steps.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/RowBlocks.hpp"
#include "solver/Adoption.hpp"
#include "solver/StaticData.hpp"

namespace ESR {
namespace {

constexpr int planner = 0;

// Each message is a Neighbour, labelled with the index of its part among the lost.
std::vector<Message> gatherNeighbours(const Job& job, const std::vector<int>& dead,
                                      const System* before) {
  SparseExchange exchange;
  if (before != nullptr && before->matrixProduct() != nullptr) {
    for (const Route& route : before->matrixProduct()->map().halo().receives) {
      const int part = indexOf(dead, route.rank);
      if (part < 0) continue;
      Neighbour neighbour{job.rank(), static_cast<long long>(countRows(route.runs)), 0};
      forEachRow(route.runs, [&](int row) { neighbour.meanRow += row; });
      neighbour.meanRow /= static_cast<double>(neighbour.sharedRows);
      exchange.post(planner, part, pack(neighbour));
    }
  }
  return exchange.deliver(job.libraryComm());
}

std::vector<LostPart> describeParts(const std::vector<BlockRange>& lost,
                                    const std::vector<RowInfo>& rows,
                                    const std::vector<Message>& neighbours) {
  std::vector<LostPart> parts;
  auto row = rows.begin();
  for (const BlockRange& positions : lost) {
    LostPart& part = parts.emplace_back();
    part.firstPosition = positions.first;
    for (BlockId i = 0; i < positions.count; ++i) part.entriesInRow.push_back(row++->entries);
  }
  for (const Message& message : neighbours) {
    parts[message.label].neighbours.push_back(unpack<Neighbour>(spanOf(message.body)));
  }
  return parts;
}

}  // namespace

Adoption assignLostRows(const Job& job, Store& index, const Layout& layout, const System* before,
                        int rowBlockSize) {
  Survivor self{0, before == nullptr};
  if (before != nullptr) self.entries = before->entries();
  const std::vector<Survivor> survivors = gatherOnAll(job.libraryComm(), self);
  const std::vector<Message> neighbours = gatherNeighbours(job, deadOwners(layout, job), before);

  std::vector<BlockRange> lost;
  if (job.rank() == planner) lost = lostPositions(layout, job);
  const std::vector<RowInfo> rows = unpackRowInfo(index.load(rowIndexEntry, lost));
  Adoption adoption;
  if (job.rank() == planner) {
    adoption = planAdoption(survivors, describeParts(lost, rows, neighbours), rowBlockSize);
  }
  return broadcast(job.libraryComm(), planner, adoption);
}

}  // namespace ESR
