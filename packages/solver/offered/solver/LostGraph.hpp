// The graphs of the lost parts, from their rows of a matrix.
#pragma once

#include <unordered_map>

#include "linalg/Matrices.hpp"
#include "solver/Adoption.hpp"

namespace ESR::ESR_INSTANCE {

class LostGraph {
 public:
  // The links that lead to no lost row.
  struct OuterLinks {
    std::vector<int> rows;
    std::vector<GlobalOrdinal> columns;
  };

  // `ids` are the global rows of all the parts, end to end.
  LostGraph(const std::vector<LostPart>& parts, const std::vector<GlobalOrdinal>& ids);

  const std::vector<GlobalOrdinal>& idsOf(std::size_t part) const { return ids_[part]; }
  // Sets its graph.
  OuterLinks link(LostPart& part, const GlobalRows& rows) const;

 private:
  std::vector<std::vector<GlobalOrdinal>> ids_;
  std::unordered_map<GlobalOrdinal, BlockId> positionOfId_;
};

}  // namespace ESR::ESR_INSTANCE
