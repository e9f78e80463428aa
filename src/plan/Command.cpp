#include "Command.hpp"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ExitStatus.hpp"

namespace ESR {
namespace {

void writeForecastsAsJson(std::ostream& out, const std::vector<Forecast>& forecasts,
                          const Forecast* best) {
  nlohmann::ordered_json json{{"recommended", nullptr}};
  if (best != nullptr) json["recommended"] = best->policy;
  for (const Forecast& each : forecasts) {
    json["policies"].push_back({{"policy", each.policy},
                                {"ram_bytes", each.ramBytes},
                                {"persistent_bytes", each.persistentBytes},
                                {"fits", each.fits},
                                {"iteration_seconds", each.iterationSeconds},
                                {"generation_seconds", each.generationSeconds},
                                {"period", each.period},
                                {"overhead", each.overhead},
                                {"probability_of_loss", each.probabilityOfLoss},
                                {"expected_seconds", each.expectedSeconds}});
  }
  out << json.dump(2) << '\n';
}

template <class... Cells>
void writeRow(std::ostream& out, const std::string& name, const Cells&... cells) {
  out << std::left << std::setw(22) << name << std::right << std::setprecision(3);
  ((out << std::setw(12) << cells), ...) << '\n';
}

std::string hoursOf(const Forecast& forecast) {
  std::ostringstream hours;
  hours << std::setprecision(3) << forecast.expectedSeconds / 3600;
  return forecast.hopeless ? "never" : hours.str();
}

}  // namespace

int runPlan(const Machine& machine, const Workload& workload, bool asJson, std::ostream& out) {
  const std::vector<Forecast> forecasts = forecast(machine, workload);
  const Forecast* best = recommend(forecasts);
  if (asJson) {
    writeForecastsAsJson(out, forecasts, best);
  } else {
    writeRow(out, "", "RAM, GB", "pools, GB", "period", "overhead,", "probability", "expected");
    writeRow(out, "", "a node", "a node", "", "%", "of loss", "hours");
    for (const Forecast& each : forecasts) {
      writeRow(out, each.policy, each.ramBytes / 1e9, each.persistentBytes / 1e9, each.period,
               100 * each.overhead, each.probabilityOfLoss, hoursOf(each));
    }
    if (best == nullptr && std::any_of(forecasts.begin(), forecasts.end(),
                                       [](const Forecast& each) { return each.fits; })) {
      out << "\nFailures come too often for any policy that fits to finish. Use more nodes, or a "
             "shorter run.\n";
    } else if (best == nullptr) {
      out << "\nNo policy fits into a node's memory. Use more nodes.\n";
    } else {
      out << "\nRecommended: " << best->policy << " (" << best->options
          << (best->period > 0 ? " --period=" + std::to_string(best->period) : "") << ")\n";
    }
  }
  return best != nullptr ? ExitStatus::success : ExitStatus::notConverged;
}

}  // namespace ESR
