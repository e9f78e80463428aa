#include "Model.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "ESR_DataLoss.hpp"
#include "solver/Period.hpp"

namespace ESR {
namespace {

constexpr double giga = 1e9;
constexpr double hour = 3600;
constexpr double hopelessBeyond = 1000;  // times as long as without failures
constexpr double secondsToNotice = 0.06;

struct Scheme {
  std::string policy;
  std::string options;
  int copiesInRam = 0;
  int pools = 0;  // copies of each
  bool remote = false;
  bool outlivesNode = false;
  bool snapshots = false;  // the second pool is on a shared file system
};

// What a method does in an iteration with Jacobi, and what it keeps, counted in vectors.
struct MethodCosts {
  int products;
  int reductions;
  double moved;  // besides the products
  double held;   // unprotected
  int inSlot;    // of which protection keeps a second
  int savedInRam;
  int savedInPools;
  int cycle = 0;  // its length, if a generation begins each and a recovery repeats nothing
};

MethodCosts costsOf(const Workload& workload) {
  const double m = workload.restartLength;
  const std::map<std::string, MethodCosts> all{
      {"cg", {1, 1, 9, 13, 3, 3, 3}},
      {"gmres", {1, 1, m + 9, m + 15, 3, 3, 3, workload.restartLength}},
      {"fgmres", {1, 1, m + 9, m + 15, 3, 3, 3, workload.restartLength}},
      {"bicgstab", {2, 3, 29, 18, 4, 3, 4}},
      {"minres", {1, 3, 22, 17, 7, 7, 7}},
      {"richardson", {1, 1, 15, 13, 2, 2, 2}}};
  return all.at(workload.method);
}

// A row's, in a private format with short offsets. Bands and blocks take less.
double bytesOfMatrix(const Workload& workload) {
  const bool symmetric = workload.method == "cg" || workload.method == "minres";
  return 10 * (symmetric ? (workload.entriesPerRow + 1) / 2 : workload.entriesPerRow) + 8;
}

class Model {
 public:
  Model(const Machine& machine, const Workload& workload)
      : machine_(machine),
        workload_(workload),
        method_(costsOf(workload)),
        rows_(workload.rows / machine.nodes),
        ranks_(static_cast<double>(machine.nodes) * machine.ranksPerNode),
        network_((machine.nodes > 1 ? machine.networkBandwidth : machine.memoryBandwidth / 2) *
                 giga),
        iteration_(rows_ * (method_.products * bytesOfMatrix(workload) + 8 * method_.moved) /
                       (machine.memoryBandwidth * giga) +
                   (method_.reductions * std::log2(ranks_) + method_.products) *
                       machine.latencyMicroseconds / 1e6),
        rankFailures_(ranks_ / (machine.rankMtbfHours * hour)),
        nodeFailures_(machine.nodes / (machine.nodeMtbfHours * hour)) {}

  Forecast of(const Scheme& scheme) const {
    Forecast result{scheme.policy, scheme.options};
    const bool protects = scheme.copiesInRam + scheme.pools > 0;
    // A with short distances, the row index, b and the diagonal. A grid's graph takes next to none.
    const double staticBytes = 10 * workload_.entriesPerRow + 28;
    // A twice, x, b and the working vectors; a second slot; the rows on their way to a pool.
    result.ramBytes =
        rows_ * (12 * workload_.entriesPerRow + bytesOfMatrix(workload_) + 8 * method_.held +
                 (protects ? 8 * method_.inSlot : 0) + (scheme.pools > 0 ? staticBytes : 0) +
                 roomFor(scheme.copiesInRam) * staticBytes +
                 scheme.copiesInRam * (16 * method_.savedInRam + 8));
    result.persistentBytes = rows_ * (scheme.snapshots ? 1 : roomOfPools(scheme)) * fanIn(scheme) *
                             (staticBytes + 16 * method_.savedInPools + 8);
    result.fits = result.ramBytes <= machine_.memoryGigabytes * giga;
    result.iterationSeconds = iteration_;

    const double work = workload_.iterations * iteration_;
    const double survived =
        protects ? rankFailures_ + (scheme.outlivesNode ? nodeFailures_ : 0) : 0;
    double seconds = work;
    double wasted = 0;
    double fatal = rankFailures_ + nodeFailures_ - survived;
    if (protects) {
      const double setUp = secondsToCopy(scheme, staticBytes + 8 * method_.savedInPools);
      result.generationSeconds =
          secondsToCopy(scheme, 8 * (scheme.pools > 0 ? method_.savedInPools : method_.savedInRam));
      result.period = static_cast<int>(std::min<double>(
          bestPeriod({iteration_, result.generationSeconds}, 1 / survived), workload_.iterations));
      if (method_.cycle > 0)
        result.period = scheme.pools > 0 ? std::min(result.period, method_.cycle) : method_.cycle;
      result.overhead = setUp / work + result.generationSeconds / (result.period * iteration_);
      // Re-forming a basis takes about half as long as building it did.
      const double reform = method_.cycle * iteration_ / 4;
      const double recovery = secondsToNotice + 3 * setUp + reform;
      const double repeated = method_.cycle > 0 ? 0 : result.period * iteration_ / 2;
      wasted = rankFailures_ * (recovery + repeated) +
               (survived - rankFailures_) * (machine_.relaunchSeconds + recovery + repeated);
      seconds = work * (1 + result.overhead) * std::exp(wasted);
      if (scheme.copiesInRam > 0)
        fatal += rankFailures_ * chanceOfLosingTheCopies(scheme.copiesInRam, recovery);
    }
    if (usesParity() && (scheme.copiesInRam > 0 || (scheme.pools > 1 && !scheme.snapshots)))
      result.options +=
          " --redundancy=parity --parity-group=" + std::to_string(workload_.parityGroup);
    if (scheme.snapshots) result.options += " --snapshot-period=" + std::to_string(result.period);
    result.probabilityOfLoss = fatal > 0 ? -std::expm1(-fatal * seconds) : 0;
    result.expectedSeconds =
        fatal > 0 ? std::expm1(fatal * seconds) * (1 / fatal + machine_.relaunchSeconds) : seconds;
    result.hopeless = !(result.expectedSeconds < hopelessBeyond * seconds) ||
                      !(wasted < std::log(hopelessBeyond));
    return result;
  }

 private:
  bool usesParity() const { return workload_.redundancy == "parity"; }

  // Those whose data a loss threatens together.
  double groupFor(int losses) const {
    const double inDomain = machine_.nodes > losses ? machine_.ranksPerNode : 1;
    const double groups = std::max(inDomain, std::ceil(ranks_ / workload_.parityGroup));
    return std::max(losses + 1.0, usesParity() ? std::floor(ranks_ / groups) : 0);
  }

  // Beside the data, as a share of them.
  double roomFor(int losses) const { return losses / (groupFor(losses) - losses); }

  double roomOfPools(const Scheme& scheme) const {
    return scheme.pools < 2 || scheme.snapshots ? scheme.pools : 1 + roomFor(scheme.pools - 1);
  }

  double fanIn(const Scheme& scheme) const {
    return scheme.remote ? static_cast<double>(machine_.nodes) / machine_.storageNodes : 1;
  }

  // Each copy is read from memory and written to it besides crossing the network.
  double secondsToCopy(const Scheme& scheme, double bytesByRow) const {
    const double sent = scheme.copiesInRam + (scheme.remote ? scheme.pools * fanIn(scheme)
                                                            : std::max(0, scheme.pools - 1));
    const double network = scheme.snapshots ? machine_.networkBandwidth * giga : network_;
    return rows_ * bytesByRow *
           (2 / (machine_.memoryBandwidth * giga) + sent / network +
            roomOfPools(scheme) * fanIn(scheme) / (machine_.nvramBandwidth * giga));
  }

  // That `copies` more ranks fail before protection stands again, and are the holders.
  double chanceOfLosingTheCopies(int copies, double window) const {
    const int replicas = copies + 1;
    const int ranks = static_cast<int>(std::min(ranks_, 1e9)) / replicas * replicas;
    if (ranks == 0) return 1;
    double choices = 1;  // of that many among the rest of a group
    for (int i = 1; i <= copies && usesParity(); ++i) choices *= (groupFor(copies) - i) / i;
    return std::min(1.0, choices * std::pow(rankFailures_ * window, copies) /
                             std::tgamma(replicas) *
                             probabilityOfDataLoss(ranks, replicas, replicas));
  }

  Machine machine_;
  Workload workload_;
  MethodCosts method_;
  double rows_;  // on a node
  double ranks_;
  double network_;
  double iteration_;
  double rankFailures_;  // a second, in the whole job
  double nodeFailures_;
};

}  // namespace

double leastBytesMovedByRow(double entriesPerRow) {
  return 8 * (entriesPerRow + 1) / 2 + 8 * costsOf({}).moved;
}

std::vector<Forecast> forecast(const Machine& machine, const Workload& workload) {
  std::vector<Scheme> schemes{
      {"None", "--policy=none"},
      {"In-RAM", "--policy=ram --tolerate=" + std::to_string(workload.toleratedFailures),
       workload.toleratedFailures},
      {"Local NVRAM", "--policy=local", 0, 1}};
  if (machine.nodes > 1)
    schemes.push_back({"Local NVRAM, mirrored", "--policy=local --mirrors=1", 0, 2, false, true});
  if (machine.storageNodes > 0)
    schemes.push_back({"Remote NVRAM", "--policy=remote", 0, 1, true, true});
  // On one node nothing else outlives it.
  if (machine.nodes == 1 && machine.storageNodes == 0) {
    schemes.push_back(
        {"Local NVRAM, snapshots", "--policy=local --snapshots=DIR", 0, 2, false, true, true});
  }
  const Model model(machine, workload);
  std::vector<Forecast> forecasts(schemes.size());
  std::transform(schemes.begin(), schemes.end(), forecasts.begin(),
                 [&](const Scheme& scheme) { return model.of(scheme); });
  return forecasts;
}

const Forecast* recommend(const std::vector<Forecast>& forecasts) {
  const Forecast* fastest = nullptr;
  for (const Forecast& each : forecasts) {
    if (each.isViable() && (fastest == nullptr || each.expectedSeconds < fastest->expectedSeconds))
      fastest = &each;
  }
  const Forecast* best = fastest;
  for (const Forecast& each : forecasts) {
    if (each.isViable() && each.expectedSeconds <= 1.02 * fastest->expectedSeconds &&
        each.probabilityOfLoss < best->probabilityOfLoss / 2)
      best = &each;
  }
  return best;
}

}  // namespace ESR
