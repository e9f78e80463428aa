// Runs `esr` under `esr-run`, and reads what it reports.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "Suites.hpp"

namespace ESR {

using Json = nlohmann::ordered_json;

class Launcher {
 public:
  // Makes scratch directories, which go with it.
  explicit Launcher(const BenchOptions& options);
  ~Launcher();
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  // Both throw std::runtime_error with the job's output if it reports nothing.
  Json contend(int ranks, const std::string& problem, const Contender& contender, int half);
  // In bytes a second, of all ranks together.
  double memoryBandwidth(int ranks);

 private:
  Json run(int ranks, const std::string& problem, const Contender& contender);

  std::map<std::string, std::string> names_;  // such as {fast}
};

}  // namespace ESR
