#include "Steps.hpp"
#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Roster.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/RowBlocks.hpp"
#include "solver/Adoption.hpp"
#include "solver/LostGraph.hpp"
#include "solver/StaticData.hpp"

namespace ESR::ESR_INSTANCE {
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
      forEachRow(route.runs, [&](int row) {
        neighbour.meanRow += row;
        neighbour.rows.push_back(row);
      });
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

// Of those that will be cut, and have no good order. Only the planner has any parts.
void addGraphs(const Job& job, Store& store, const Layout& layout, std::vector<LostPart>& parts,
               const std::vector<RowInfo>& rows, std::size_t spares) {
  std::vector<int> wanted;
  for (std::size_t i = spares; i < parts.size(); ++i) {
    if (!isOrderedByNeighbours(parts[i])) wanted.push_back(static_cast<int>(i));
  }
  wanted = broadcast(job.libraryComm(), planner, wanted);
  if (wanted.empty()) return;
  const LostGraph graph(parts, globalRowsOf(rows));
  for (const int i : wanted) {
    if (job.rank() != planner) {
      loadRowsOfGraph(store, layout, {}, {});
    } else if (const auto matrix = loadRowsOfGraph(
                   store, layout, {{parts[i].firstPosition, parts[i].entriesInRow.size()}},
                   graph.idsOf(i))) {
      graph.link(parts[i], *matrix);
    }
    Evidence::heartbeat();
  }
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
  std::vector<LostPart> parts = describeParts(lost, rows, neighbours);
  addGraphs(job, index, layout, parts, rows,
            std::count_if(survivors.begin(), survivors.end(),
                          [](const Survivor& each) { return each.isSpare; }));
  Adoption adoption;
  if (job.rank() == planner) adoption = planAdoption(survivors, parts, rowBlockSize);
  return broadcast(job.libraryComm(), planner, adoption);
}

}  // namespace ESR::ESR_INSTANCE
