#include "Reports.hpp"

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "Methods.hpp"
#include "belos/Solvers.hpp"
#include "comm/Roster.hpp"

namespace ESR {
namespace {

std::string counted(long long count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string describe(RecoveryMethod recovery, const std::string& method) {
  const std::string name =
      method == "cg" ? "CG" : solverKind(methodOption(method).solver).method.name;
  switch (recovery) {
    case RecoveryMethod::Exact:
      return "re-formed its rows exactly";
    case RecoveryMethod::Restart:
      return "re-formed x and restarted " + name;
    default:
      return "interpolated x and restarted " + name;
  }
}

std::string describeStop(const Report& report) {
  if (!report.savedIteration)
    return "  lost           no pool within reach is whole, so the same command may start afresh";
  const std::string from =
      "the same command resumes from iteration " + std::to_string(*report.savedIteration);
  return (*report.savedIteration >= report.iterations ? "  saved          "
                                                      : "  lost           the last iterations; ") +
         from;
}

}  // namespace

void writeJson(std::ostream& out, const std::string& method, const Report& report,
               const StepClock& steps, std::optional<long long> peakHeap) {
  using Json = nlohmann::ordered_json;
  Json recoveries = Json::array();
  for (const Recovery& recovery : report.recoveries) {
    recoveries.push_back({{"failed_ranks", recovery.failedRanks},
                          {"iteration", recovery.iteration},
                          {"resumed_at", recovery.resumedAt},
                          {"method", nameOf(recovery.method)},
                          {"seconds", recovery.seconds}});
  }
  Json json{
      {"method", method},
      {"converged", report.converged},
      {"reason", nameOf(report.reason)},
      {"iterations", report.iterations},
      {"repeated_iterations", report.repeatedIterations},
      {"period", report.period},
      {"true_relative_residual", report.trueRelativeResidual},
      {"rows", report.rows},
      {"entries", report.entries},
      {"most_entries_on_a_rank", report.mostEntriesOnARank},
      {"ranks_start", report.ranksStart},
      {"ranks_end", report.ranksEnd},
      {"solve_seconds", report.solveSeconds},
      {"iteration_seconds", report.iterationSeconds},
      {"generation_seconds", report.generationSeconds},
      {"resumed_from_iteration",
       report.resumedFromIteration ? Json(*report.resumedFromIteration) : Json(nullptr)},
      {"saved_iteration", report.savedIteration ? Json(*report.savedIteration) : Json(nullptr)},
      {"redundant_bytes", report.redundantBytes},
      {"persistent_bytes", report.persistentBytes},
      {"recoveries", recoveries},
      {"corruptions", report.corruptions}};
  for (const auto& [step, seconds] : steps.seconds) json["recovery_steps"][nameOf(step)] = seconds;
  if (peakHeap) json["peak_heap_bytes"] = *peakHeap;
  out << json.dump(2) << '\n';
}

void writeSummary(std::ostream& out, const std::string& method, const Report& report,
                  double tolerance, const std::vector<int>& lostEarlier) {
  std::ostringstream text;
  text << std::setprecision(3);
  text << (report.converged ? "Converged"
                            : std::string("Not converged (") + nameOf(report.reason) + ")")
       << " after " << counted(report.iterations, "iteration") << " in " << report.solveSeconds
       << " s\n";
  text << "  system         " << counted(report.rows, "row") << ", " << report.entries
       << " entries, on " << counted(report.ranksStart, "rank");
  if (report.ranksEnd != report.ranksStart) text << " and then " << report.ranksEnd;
  text << '\n';
  if (report.resumedFromIteration)
    text << "  resumed        from iteration " << *report.resumedFromIteration << '\n';
  if (report.reason == StopReason::StopRequested) text << describeStop(report) << '\n';
  if (!lostEarlier.empty())
    text << "  failure        " << listRanks(lostEarlier) << " died before the solve\n";
  for (const Recovery& recovery : report.recoveries) {
    text << "  failure        " << listRanks(recovery.failedRanks) << " died at iteration "
         << recovery.iteration << "\n  recovery       " << describe(recovery.method, method)
         << " in " << recovery.seconds << " s, and repeated "
         << counted(recovery.iteration - recovery.resumedAt, "iteration") << '\n';
  }
  for (const int iteration : report.corruptions)
    text << "  corruption     found at iteration " << iteration << ", and undone\n";
  text << "  true residual  " << report.trueRelativeResidual << " of |b|";
  if (report.converged && report.trueRelativeResidual > tolerance) {
    text << ", above the tolerance of " << tolerance << " that the recurrence met";
  }
  out << text.str() << '\n' << std::flush;
}

}  // namespace ESR
