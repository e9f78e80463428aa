// Hashes of this rank's part of an object, which show whether it has changed in place.
#pragma once

#include <cstdint>

#include "ESR_TpetraTypes.hpp"
#include "linalg/Columns.hpp"

namespace ESR {

std::uint64_t digestOf(const Map& map);
// With its row and column maps.
std::uint64_t digestOf(const CrsMatrix& matrix);
std::uint64_t digestOf(const Columns& vectors);

}  // namespace ESR
