#include "solver/LostGraph.hpp"

#include <unordered_map>

namespace ESR {

OuterLinks linkRows(LostPart& part, const std::vector<GlobalOrdinal>& ids, const GlobalRows& rows) {
  std::unordered_map<GlobalOrdinal, int> indexOfId(2 * ids.size());
  for (std::size_t row = 0; row < ids.size(); ++row) indexOfId[ids[row]] = static_cast<int>(row);
  OuterLinks outer;
  part.graph = {{0}, {}};
  for (std::size_t row = 0; row < ids.size(); ++row) {
    for (std::size_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      if (const auto inside = indexOfId.find(rows.columns[entry]); inside != indexOfId.end()) {
        part.graph.links.push_back(inside->second);
      } else {
        outer.rows.push_back(static_cast<int>(row));
        outer.columns.push_back(rows.columns[entry]);
      }
    }
    part.graph.starts.push_back(part.graph.links.size());
  }
  return outer;
}

}  // namespace ESR
