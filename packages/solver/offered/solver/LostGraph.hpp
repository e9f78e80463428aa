// A lost part's graph, from its rows of a matrix.
#pragma once

#include "linalg/Matrices.hpp"
#include "solver/Adoption.hpp"

namespace ESR {

// The links that leave a part.
struct OuterLinks {
  std::vector<int> rows;
  std::vector<GlobalOrdinal> columns;
};

// `ids` and `rows` are the part's. Sets its graph.
OuterLinks linkRows(LostPart& part, const std::vector<GlobalOrdinal>& ids, const GlobalRows& rows);

}  // namespace ESR
