// Hashes of this rank's part of an object, which show whether it has changed in place.
#pragma once

#include <cstdint>

#include "linalg/Columns.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

std::uint64_t digestOf(const Map& map);
std::uint64_t digestOfRowLengths(const CrsGraph& graph);  // with its row map
// Both with their row and column maps.
std::uint64_t digestOf(const CrsGraph& graph);
std::uint64_t digestOf(const CrsMatrix& matrix);
std::uint64_t digestOfValues(const CrsMatrix& matrix);
std::uint64_t digestOf(const Columns& vectors);

}  // namespace ESR::ESR_INSTANCE
