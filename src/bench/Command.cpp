#include "Command.hpp"

#include <filesystem>
#include <iomanip>

#include "ESR_Errors.hpp"
#include "ExitStatus.hpp"
#include "Launcher.hpp"
#include "io/OutputFile.hpp"
#include "io/Plot.hpp"
#include "plan/Model.hpp"

namespace ESR {
namespace {

Json spreadOf(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return {{"median", (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2},
          {"low", values.front()},
          {"high", values.back()}};
}

// `read` takes a round's report, and that of the group's first contender in the same round.
template <class Read>
Json spreadOver(const std::vector<Json>& reports, const std::vector<Json>& firsts, Read read) {
  std::vector<double> values(reports.size());
  std::transform(reports.begin(), reports.end(), firsts.begin(), values.begin(), read);
  return spreadOf(values);
}

Json summarise(const Suite& suite, const std::vector<Json>& reports,
               const std::vector<Json>& firsts) {
  const auto of = [&](const std::string& pointer) {
    return spreadOver(reports, firsts, [&](const Json& report, const Json&) {
      return report.value(Json::json_pointer(pointer), 0.0);
    });
  };
  Json summary{{"value", of("/" + suite.field)}};
  if (suite.asRatio) {
    summary["ratio"] = spreadOver(reports, firsts, [&](const Json& report, const Json& first) {
      return report.at(suite.field).get<double>() / first.at(suite.field).get<double>();
    });
  }
  for (const char* field : {"iterations", "period", "iteration_seconds", "generation_seconds",
                            "redundant_bytes", "persistent_bytes", "true_relative_residual"})
    summary[field] = of(std::string("/") + field)["median"];
  const Json steps = reports.front().value("recovery_steps", Json::object());
  for (const auto& step : steps.items())
    summary["recovery_steps"][step.key()] = of("/recovery_steps/" + step.key())["median"];
  return summary;
}

// What the bandwidth allows, and what `esr plan` would say of In-RAM on this machine.
Json modelOf(const Json& report, int ranks, double bandwidth) {
  Workload workload;
  workload.rows = report.at("rows");
  workload.entriesPerRow = report.at("entries").get<double>() / workload.rows;
  workload.iterations = report.at("iterations");
  workload.method = report.at("method");
  Machine machine;
  machine.ranksPerNode = ranks;
  machine.memoryBandwidth = bandwidth / 1e9;
  const Forecast inRam = forecast(machine, workload).at(1);
  return {{"limit_seconds", workload.iterations * workload.rows *
                                leastBytesMovedByRow(workload.entriesPerRow) / bandwidth},
          {"iteration_seconds", inRam.iterationSeconds},
          {"generation_seconds", inRam.generationSeconds},
          {"ram_bytes", inRam.ramBytes}};
}

Json runGroup(Launcher& launcher, const BenchOptions& options, const Suite& suite,
              const Group& group, double bandwidth) {
  const int ranks = group.ranks > 0 ? group.ranks : options.ranks;
  std::vector<std::vector<Json>> reports(group.contenders.size());
  for (int round = 0; round < options.repeats; ++round) {
    for (std::size_t i = 0; i < reports.size(); ++i) {
      const Contender& contender = group.contenders[i];
      const int half = i == 0 ? 0 : reports[0][0].at("iterations").get<int>() / 2;
      reports[i].push_back(launcher.contend(ranks, group.problem, contender, half));
    }
  }
  Json result{{"name", group.name}, {"options", group.problem}, {"ranks", ranks}};
  if (reports[0][0].contains("rows")) result["model"] = modelOf(reports[0][0], ranks, bandwidth);
  for (std::size_t i = 0; i < reports.size(); ++i) {
    Json& contender = result["contenders"].emplace_back(
        Json{{"name", group.contenders[i].name}, {"options", group.contenders[i].options}});
    contender.update(summarise(suite, reports[i], reports[0]));
  }
  return result;
}

void writeTable(std::ostream& out, const Suite& suite, const Json& group, bool withLimit) {
  out << '\n'
      << group["name"].get<std::string>() << ", " << group["ranks"] << " ranks\n"
      << std::setprecision(3);
  for (const Json& each : group["contenders"]) {
    const Json& shown = each[suite.asRatio ? "ratio" : "value"];
    out << "  " << std::left << std::setw(40) << each["name"].get<std::string>() << std::right
        << std::setw(9) << shown["median"].get<double>() << "  (" << shown["low"].get<double>()
        << " to " << shown["high"].get<double>() << ")  ";
    if (suite.asRatio) {
      out << suite.field << ' ' << each["value"]["median"].get<double>() << ", "
          << each["iterations"].get<int>() << " iterations";
    } else {
      out << each["redundant_bytes"].get<double>() / 1e6 << " MB in RAM, "
          << each["persistent_bytes"].get<double>() / 1e6 << " MB in pools";
    }
    const Json steps = each.value("recovery_steps", Json::object());
    if (!steps.empty()) out << "\n    ms:";
    for (const auto& step : steps.items())
      out << ' ' << step.key() << ' ' << std::lround(1000 * step.value().get<double>());
    out << '\n';
  }
  if (withLimit)
    out << "  the bandwidth's limit: " << group["model"]["limit_seconds"].get<double>() << " s\n";
  out << std::flush;
}

std::vector<Bar> barsOf(const Suite& suite, const Json& groups) {
  std::vector<Bar> bars;
  for (const Json& group : groups) {
    for (const Json& each : group["contenders"]) {
      const Json& shown = each[suite.asRatio ? "ratio" : "value"];
      bars.push_back({group["name"].get<std::string>() + ", " + group["ranks"].dump() + " ranks",
                      each["name"], shown["median"], shown["low"], shown["high"]});
    }
  }
  return bars;
}

}  // namespace

int runBench(const BenchOptions& options, std::ostream& out) {
  if (std::getenv("OMPI_COMM_WORLD_RANK") != nullptr)
    throw InvalidInput("esr bench launches its own jobs. Run it without esr-run, with --ranks=N");
  std::filesystem::create_directories(options.out);
  checkWritable(options.out + "/bench.json");
  Launcher launcher(options);
  const double bandwidth = launcher.memoryBandwidth(options.ranks);
  Json results{{"repeats", options.repeats}, {"bytes_per_second", bandwidth}};
  out << "Medians, with the lowest and highest, of " << options.repeats
      << " interleaved rounds. Memory bandwidth: " << std::setprecision(3) << bandwidth / 1e9
      << " GB/s\n";
  for (const std::string& name : options.suites.empty() ? suiteNames() : options.suites) {
    const Suite suite = suiteNamed(name, options);
    if (suite.groups.empty()) continue;
    out << "\n== " << suite.title << '\n';
    Json& groups = results["suites"][name];
    for (const Group& group : suite.groups) {
      writeTable(out, suite,
                 groups.emplace_back(runGroup(launcher, options, suite, group, bandwidth)),
                 name == "speed");
    }
    replaceFile(options.out + "/" + name + ".svg",
                [&](std::ostream& file) { drawBars(file, suite.title, barsOf(suite, groups)); });
    replaceFile(options.out + "/bench.json",
                [&](std::ostream& file) { file << results.dump(2) << '\n'; });
  }
  out << "\nJSON and plots are in " << options.out << '\n';
  return ExitStatus::success;
}

}  // namespace ESR
