#include "BelosOutput.hpp"

#include <BelosTypes.hpp>
#include <Teuchos_DefaultSerialComm.hpp>
#include <Teuchos_TimeMonitor.hpp>
#include <iomanip>
#include <sstream>

#include "comm/Roster.hpp"

namespace ESR::ESR_INSTANCE {

bool BelosOutput::wants(const Progress& progress, int messageTypes) const {
  return progress.leader && !settings_.stream.is_null() &&
         (settings_.verbosity & messageTypes) != 0;
}

bool BelosOutput::isDue(const Progress& progress) const {
  return wants(progress, Belos::StatusTestDetails) && settings_.frequency > 0 &&
         progress.iteration % settings_.frequency == 0;
}

// Formatted apart, so that the caller's stream keeps its flags.
void BelosOutput::print(const Progress& progress) const {
  const auto digits = [](std::size_t number) {
    return static_cast<int>(std::to_string(number).size());
  };
  const std::vector<double> residuals =
      settings_.largestResidualOnly ? std::vector{progress.residual} : progress.residuals;
  const int iterationDigits = digits(stopping_.maximumIterations);
  std::ostringstream text;
  if (settings_.style == Belos::Brief) {
    text << std::scientific << "Iter " << std::setw(iterationDigits) << progress.iteration << ", ";
    for (std::size_t c = 0; c < residuals.size(); ++c) {
      text << std::string(c == 0 ? 0 : 7 + iterationDigits, ' ') << '['
           << std::setw(digits(residuals.size()) + 1) << c + 1 << "] : " << std::setw(15)
           << residuals[c] << '\n';
    }
  } else {
    text << "Number of Iterations = " << progress.iteration << " of " << stopping_.maximumIterations
         << '\n';
    for (std::size_t c = 0; c < residuals.size(); ++c) {
      text << "  residual [ " << c << " ] = " << residuals[c]
           << (residuals[c] <= stopping_.tolerance ? " < " : " > ") << stopping_.tolerance << '\n';
    }
  }
  *settings_.stream << text.str() << std::flush;
}

void BelosOutput::started(const Progress& progress) {
  if (wants(progress, Belos::StatusTestDetails) && settings_.frequency > 0) {
    *settings_.stream << "***** Belos Iterative Solver: " << kind_.name()
                      << "\n***** Maximum Iterations: " << stopping_.maximumIterations << '\n';
  }
  iterated(progress);
}

void BelosOutput::iterated(const Progress& progress) {
  if (isDue(progress)) print(progress);
}

void BelosOutput::recovered(const Progress& progress, const Recovery& recovery) {
  if (!wants(progress, Belos::Warnings | Belos::StatusTestDetails | Belos::FinalSummary)) return;
  *settings_.stream << kind_.name() << ": lost " << listRanks(recovery.failedRanks)
                    << " at iteration " << recovery.iteration << ", going on from "
                    << recovery.resumedAt << " (" << nameOf(recovery.method) << ")\n"
                    << std::flush;
}

void BelosOutput::corrupted(const Progress& progress) {
  if (!wants(progress, Belos::Warnings | Belos::StatusTestDetails | Belos::FinalSummary)) return;
  *settings_.stream << kind_.name() << ": " << kind_.method.listVectors("or")
                    << " is corrupted at iteration " << progress.iteration
                    << ", going back to the last check\n"
                    << std::flush;
}

void BelosOutput::finished(const Progress& progress) {
  const bool details = wants(progress, Belos::StatusTestDetails) && settings_.frequency > 0;
  if (wants(progress, Belos::FinalSummary) || (details && !isDue(progress))) print(progress);
}

void printTimers(const OutputSettings& settings, bool leader) {
  if (!leader || settings.stream.is_null() || (settings.verbosity & Belos::TimingDetails) == 0)
    return;
  const Teuchos::SerialComm<int> alone;
  Teuchos::TimeMonitor::summarize(Teuchos::ptr<const Teuchos::Comm<int>>(&alone), *settings.stream);
}

}  // namespace ESR::ESR_INSTANCE
