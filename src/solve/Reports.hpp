// The end of a solve, for programs and for people.
#pragma once

#include <ostream>

#include "ESR_Report.hpp"
#include "Measurements.hpp"

namespace ESR {

void writeJson(std::ostream& out, const std::string& method, const Report& report,
               const StepClock& steps, std::optional<long long> peakHeap);

// `lostEarlier` are the ranks that died before the solve began.
void writeSummary(std::ostream& out, const std::string& method, const Report& report,
                  double tolerance, const std::vector<int>& lostEarlier);

}  // namespace ESR
