// How large a system the job can hold.
#pragma once

#include <unistd.h>

#include <climits>
#include <limits>
#include <sstream>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

struct Capacity {
  int ranks = 1;
  int nodes = 1;
  double bytesOnANode =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));

  // Empty if it may fit. The bytes are fewer than any solve needs, so this refuses none that would.
  std::string whyTooLarge(double rows, double entries) const {
    constexpr double bytesPerRow = 64;
    constexpr double bytesPerEntry = 12;
    const double bytes = (rows * bytesPerRow + entries * bytesPerEntry) / nodes;
    std::ostringstream why;
    why.precision(3);
    if (rows / ranks >= INT_MAX || entries / ranks >= INT_MAX) {
      why << "a rank holds fewer than 2^31 rows and entries, and " << ranks << " cannot share "
          << rows << " rows with " << entries << " entries";
    } else if (rows > static_cast<double>(std::numeric_limits<GlobalOrdinal>::max())) {
      why << "this Trilinos numbers rows with 32 bits, and so cannot have " << rows;
    } else if (bytes > bytesOnANode) {
      why << rows << " rows with " << entries << " entries need over " << bytes / 1e9
          << " GB on each node, and this one has " << bytesOnANode / 1e9;
    }
    return why.str();
  }
};

}  // namespace ESR
