#pragma once

#include "ESR_Job.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

// Maps with the same mark have the same rows on the same ranks, in the same order.
using MapMark = std::uint64_t;

// Collective, from each map's digestOf().
std::vector<MapMark> marksOf(const Job& job, std::vector<std::uint64_t> digests);
MapMark markOf(const Job& job, const Map& map);

}  // namespace ESR::ESR_INSTANCE
