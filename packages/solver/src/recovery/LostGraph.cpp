#include "solver/LostGraph.hpp"

namespace ESR::ESR_INSTANCE {

LostGraph::LostGraph(const std::vector<LostPart>& parts, const std::vector<GlobalOrdinal>& ids)
    : positionOfId_(2 * ids.size()) {
  auto id = ids.begin();
  for (const LostPart& part : parts) {
    std::vector<GlobalOrdinal>& own = ids_.emplace_back();
    for (std::size_t row = 0; row < part.entriesInRow.size(); ++row)
      positionOfId_[own.emplace_back(*id++)] = part.firstPosition + row;
  }
}

LostGraph::OuterLinks LostGraph::link(LostPart& part, const GlobalRows& rows) const {
  OuterLinks outer;
  PartGraph& graph = part.graph = {{0}};
  const auto count = static_cast<int>(part.entriesInRow.size());
  for (int row = 0; row < count; ++row) {
    for (std::size_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const auto lost = positionOfId_.find(rows.columns[entry]);
      if (lost == positionOfId_.end()) {
        outer.rows.push_back(row);
        outer.columns.push_back(rows.columns[entry]);
      } else if (lost->second < part.firstPosition) {
        graph.toEarlierParts.emplace_back(row, lost->second);
      } else if (lost->second < part.firstPosition + count) {
        graph.links.push_back(static_cast<int>(lost->second - part.firstPosition));
      }
    }
    graph.starts.push_back(graph.links.size());
  }
  return outer;
}

}  // namespace ESR::ESR_INSTANCE
