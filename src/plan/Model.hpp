// What each policy costs and risks on a machine. doc/policies.md has the formulas.
#pragma once

#include <string>
#include <vector>

namespace ESR {

// Bandwidths are a node's, in GB/s.
struct Machine {
  int nodes = 1;
  int ranksPerNode = 32;
  int storageNodes = 0;
  double memoryGigabytes = 256;
  double memoryBandwidth = 200;
  double networkBandwidth = 12;
  double nvramBandwidth = 5;
  double latencyMicroseconds = 2;
  double rankMtbfHours = 1e6;
  double nodeMtbfHours = 5e4;
  double relaunchSeconds = 120;
};

struct Workload {
  double rows = 1e8;
  double entriesPerRow = 7;
  double iterations = 1e4;
  int toleratedFailures = 1;
  std::string redundancy = "copies";  // as esr solve calls it
  int parityGroup = 8;
  std::string method = "cg";  // as esr solve calls it
  int restartLength = 30;
};

struct Forecast {
  std::string policy;
  std::string options;         // of esr solve
  double ramBytes = 0;         // on a compute node
  double persistentBytes = 0;  // on a node that holds pools
  double iterationSeconds = 0;
  double generationSeconds = 0;
  int period = 0;
  double overhead = 0;           // without any failure, as a share of the unprotected time
  double probabilityOfLoss = 0;  // of having to start from nothing at least once
  double expectedSeconds = 0;
  bool fits = true;
  bool hopeless = false;  // failures would multiply the time by a thousand or more

  bool isViable() const { return fits && !hopeless; }
};

// What an iteration of CG with Jacobi moves for each row, at the least.
double leastBytesMovedByRow(double entriesPerRow);

std::vector<Forecast> forecast(const Machine& machine, const Workload& workload);

// The fastest that fits; a safer one where that is within 2%. Null if none fits, or if
// none can be expected to finish.
const Forecast* recommend(const std::vector<Forecast>& forecasts);

}  // namespace ESR
