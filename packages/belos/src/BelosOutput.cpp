#include "BelosOutput.hpp"

#include <BelosTypes.hpp>
#include <iomanip>
#include <sstream>

#include "comm/src/Roster.hpp"

namespace ESR {
namespace {

// Formatted apart, so that the caller's stream keeps its flags.
std::string line(const Progress& progress) {
  std::ostringstream text;
  text << "Iter " << std::setw(5) << progress.iteration << ": " << std::scientific
       << std::setprecision(6) << std::setw(15) << progress.residual << '\n';
  return text.str();
}

}  // namespace

bool BelosOutput::wants(const Progress& progress, int messageTypes) const {
  return progress.leader && !settings_.stream.is_null() &&
         (settings_.verbosity & messageTypes) != 0;
}

void BelosOutput::iterated(const Progress& progress) {
  if (wants(progress, Belos::StatusTestDetails) && settings_.frequency > 0 &&
      progress.iteration % settings_.frequency == 0) {
    *settings_.stream << line(progress) << std::flush;
  }
}

void BelosOutput::recovered(const Progress& progress, const Recovery& recovery) {
  if (!wants(progress, Belos::Warnings | Belos::StatusTestDetails | Belos::FinalSummary)) return;
  *settings_.stream << "ESR PCG: lost " << listRanks(recovery.failedRanks) << " at iteration "
                    << recovery.iteration << ", going on from " << recovery.resumedAt << " ("
                    << nameOf(recovery.method) << ")\n"
                    << std::flush;
}

void BelosOutput::finished(const Progress& progress) {
  if (wants(progress, Belos::FinalSummary)) {
    *settings_.stream << "ESR PCG: final " << line(progress) << std::flush;
  }
}

}  // namespace ESR
