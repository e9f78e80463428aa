#include "solver/Settings.hpp"

#include "ESR_Config.hpp"

#include <algorithm>

namespace ESR {
namespace {

constexpr int firstPeriod = 20;          // until there are costs to choose one from
constexpr int firstPeriodInCycles = 30;  // so that the usual cycle has no generation within it

constexpr const char* noOperatorCallback = "a matrix-free operator without Callbacks::matrixFree";

bool isFullOrAuto(ProtectedState state) {
  return state == ProtectedState::Auto || state == ProtectedState::Full;
}

void rejectConflicts(const Settings& settings, const Circumstances& circumstances) {
  if (circumstances.matrixFree &&
      (!isFullOrAuto(settings.protectedState) || settings.staticData == StaticData::Callback)) {
    throw InvalidInput(
        "ESR: a matrix-free operator needs Protected State = Full, and copies of b: no Static Data "
        "= Callback");
  }
  if (settings.protectedState == ProtectedState::Directions &&
      circumstances.preconditioner == PreconditionerKind::General) {
    throw InvalidInput(
        "ESR: Protected State = Directions needs a preconditioner that is diagonal or given as a "
        "matrix. Use Direction and Residual, or Auto");
  }
  if (settings.nvram.invariant && ESR_DEVICE_MEMORY != 0) {
    throw InvalidInput(
        "ESR: Consistency = Invariant iterates in the pool, and this build keeps its vectors on a "
        "device. Use Flush");
  }
  if (settings.nvram.invariant && !usesPools(settings.policy))
    throw InvalidInput("ESR: Consistency = Invariant needs Policy = Local NVRAM");
  if (settings.staticData == StaticData::Persistent && !usesPools(settings.policy)) {
    throw InvalidInput("ESR: Static Data = Persistent needs an NVRAM policy");
  }
  if (settings.staticData == StaticData::Callback && !circumstances.hasSystemCallback) {
    throw InvalidInput("ESR: Static Data = Callback needs Callbacks::system; see setCallbacks()");
  }
}

void rejectNvramConflicts(const Settings& settings, const Circumstances& circumstances) {
  const PoolSettings& nvram = settings.nvram;
  const auto reject = [](bool conflict, const char* why) {
    if (conflict) throw InvalidInput(std::string("ESR: ") + why);
  };
  const bool snapshots = !nvram.snapshotDirectory.empty();
  reject(nvram.directory.empty(), "the NVRAM policies need NVRAM / Directory (--pool)");
  reject(nvram.runName.size() > 200 || nvram.runName.find('\0') != std::string::npos,
         "Run Name may have at most 200 bytes, and no NUL");
  reject(settings.policy == PolicyKind::RemoteNvram && circumstances.storageRanks == 0,
         "Remote NVRAM needs a Context with Storage Ranks (--storage-ranks)");
  reject(snapshots && !isFullOrAuto(settings.protectedState),
         "snapshots need Protected State = Full");
  reject(snapshots != (nvram.snapshotPeriod > 0),
         "Snapshot Directory and Snapshot Period need each other");
  reject(nvram.invariant && (settings.policy != PolicyKind::LocalNvram ||
                             nvram.medium != MediumKind::Pmdk || settings.mirrors() > 0 ||
                             nvram.oneSided || snapshots || !isFullOrAuto(settings.protectedState)),
         "Consistency = Invariant needs Local NVRAM on PMDK and Protected State = Full, without "
         "mirrors, parity, snapshots or windows");
  reject(nvram.oneSided && (nvram.medium == MediumKind::File || settings.mirrors() > 0 ||
                            circumstances.spares > 0),
         "Transport = One-Sided does not go with Medium = File, mirrors, parity or spares");
}

void warnOfRelaunches(const Settings& settings, const Circumstances& circumstances, Plan& plan) {
  const std::string relaunch =
      " cannot recover from a failure within the job. Launch it again to resume, as esr-run "
      "--restarts does";
  if (settings.nvram.oneSided) {
    plan.warnings.push_back("Transport = One-Sided" + relaunch);
  } else if (circumstances.matrixFree && !circumstances.hasSystemCallback) {
    plan.warnings.push_back(noOperatorCallback + relaunch);
  } else if (!circumstances.survivesFailures) {
    plan.warnings.push_back("MPI without fault tolerance" + relaunch);
  }
}

// Only a value that is not the default shows that somebody has set it.
void warnOfIdleSettings(const Settings& settings, const Circumstances& circumstances, Plan& plan) {
  const Settings usual;
  const PoolSettings& nvram = settings.nvram;
  const bool none = settings.policy == PolicyKind::None;
  const auto idle = [&](bool holds, const char* when,
                        std::initializer_list<std::pair<const char*, bool>> candidates) {
    std::string names;
    for (const auto& [name, set] : candidates) {
      if (set) names.append(names.empty() ? "" : ", ").append(name);
    }
    if (holds && !names.empty())
      plan.warnings.push_back(std::string("no effect on the solve ") + when + ": " + names);
  };
  const bool tolerates = settings.toleratedFailures != usual.toleratedFailures;
  const bool keeps = nvram.snapshotsKept != usual.nvram.snapshotsKept;
  const bool mtbf = settings.meanTimeBetweenFailures > 0;
  idle(none, "under Policy = None",
       {{"Tolerated Failures", tolerates && settings.toleratedFailures > 0},
        {"Failure Domain", settings.failureDomain != usual.failureDomain},
        {"Redundancy", settings.redundancy != usual.redundancy},
        {"Period", settings.period != usual.period},
        {"Mean Time Between Failures", mtbf},
        {"Protected State", settings.protectedState != usual.protectedState},
        {"Static Data", settings.staticData != usual.staticData},
        {"Spare Ranks", circumstances.spares > 0}});
  idle(!usesPools(settings.policy), "without an NVRAM policy",
       {{"Directory", !nvram.directory.empty()},
        {"Medium", nvram.medium != usual.nvram.medium},
        {"Run Name", nvram.runName != usual.nvram.runName},
        {"Resume", !nvram.resume},
        {"Keep Pools", nvram.keepPools},
        {"Mirrors", nvram.mirrors > 0},
        {"Snapshot Directory", !nvram.snapshotDirectory.empty()},
        {"Snapshot Period", nvram.snapshotPeriod > 0},
        {"Snapshots Kept", keeps},
        {"Transport", nvram.oneSided},
        {"Consistency", nvram.invariant}});
  idle(settings.policy != PolicyKind::RemoteNvram, "unless Policy = Remote NVRAM",
       {{"Storage Ranks", circumstances.storageRanks > 0}});
  idle(!none && settings.parityGroup() == 0, "unless Redundancy = Parity",
       {{"Parity Group Size", settings.parityGroupSize != usual.parityGroupSize}});
  idle(settings.storeIsInPools() && settings.mirrors() == nvram.mirrors,
       "with all copies in pools, where Mirrors counts them",
       {{"Tolerated Failures", settings.toleratedFailures > usual.toleratedFailures}});
  idle(usesPools(settings.policy) && nvram.snapshotDirectory.empty(),
       "without a Snapshot Directory", {{"Snapshots Kept", keeps}});
  idle(!none && !circumstances.methodHasPartialStates, "with a method that saves its full state",
       {{"Protected State", !isFullOrAuto(settings.protectedState)}});
  idle(!none && settings.period > 0, "with a fixed Period", {{"Mean Time Between Failures", mtbf}});
}

std::string whyUnprotected(const Settings& settings, const Circumstances& circumstances) {
  if (!circumstances.survivesFailures) {
    return "this job cannot recover from a failure, because MPI runs without fault tolerance. "
           "Launch it with esr-run, on an MPI that has ULFM";
  }
  if (circumstances.ranks == 1) return "a job on one rank cannot recover from a failure";
  if (circumstances.matrixFree && !circumstances.hasSystemCallback) {
    return noOperatorCallback + std::string(" cannot recover from a failure");
  }
  if (settings.toleratedFailures == 0) {
    return "with Tolerated Failures = 0 this job cannot recover from a failure";
  }
  return {};
}

}  // namespace

// The full state spares each recovery a local solve, which takes hundreds of iterations. Its third
// vector costs a generation a third of one. A measured period grows to keep that within 3% of the
// run, and only a short fixed one cannot.
bool Settings::prefersFullState() const {
  constexpr int shortestPeriod = 10;
  return usesPools(policy) || period == 0 || period >= shortestPeriod;
}

Plan settle(Settings settings, const Circumstances& circumstances) {
  Plan plan;
  warnOfIdleSettings(settings, circumstances, plan);
  if (settings.policy == PolicyKind::None) return plan;
  if (!circumstances.methodHasPartialStates) settings.protectedState = ProtectedState::Full;
  rejectConflicts(settings, circumstances);
  const bool pools = usesPools(settings.policy);
  if (pools) {
    rejectNvramConflicts(settings, circumstances);
    warnOfRelaunches(settings, circumstances, plan);
  } else if (const std::string why = whyUnprotected(settings, circumstances); !why.empty()) {
    plan.warnings.push_back(why);
    return plan;
  }

  plan.policy = settings.policy;
  plan.period = settings.period;
  if (plan.period == 0)
    plan.period = circumstances.methodHasCycles ? firstPeriodInCycles : firstPeriod;
  plan.staticData = settings.staticData;
  if (plan.staticData == StaticData::Auto)
    plan.staticData = pools ? StaticData::Persistent : StaticData::Replicated;
  plan.protectedState = settings.protectedState;
  if (plan.protectedState == ProtectedState::Auto) {
    const bool general = circumstances.preconditioner == PreconditionerKind::General;
    plan.protectedState = settings.prefersFullState() || circumstances.matrixFree
                              ? ProtectedState::Full
                          : general ? ProtectedState::DirectionAndResidual
                                    : ProtectedState::Directions;
  }

  const auto atMost = [&](const char* name, int wanted, int places, const char* kind) {
    if (wanted < places) return wanted;
    plan.warnings.push_back(std::string(name) + " is " + std::to_string(wanted) + ", but " +
                            std::to_string(places) + kind + " allow only " +
                            std::to_string(places - 1));
    return places - 1;
  };
  const char* mirrorsName = settings.nvram.mirrors > 0 ? "Mirrors" : "Tolerated Failures";
  if (settings.policy == PolicyKind::LocalNvram) {
    plan.mirrors =
        atMost(mirrorsName, settings.mirrors(), circumstances.domains, " failure domains");
    plan.staticCopies = settings.parityGroup() > 0 ? 0 : plan.mirrors;
  } else if (settings.policy == PolicyKind::RemoteNvram) {
    plan.mirrors =
        atMost(mirrorsName, settings.mirrors(), circumstances.storageRanks, " storage ranks");
  }
  if (!settings.storeIsInPools()) {
    plan.staticCopies = atMost("Tolerated Failures", settings.toleratedFailures,
                               circumstances.domains, " failure domains");
    if (!pools) plan.copies = plan.staticCopies;
    plan.parityGroupSize = settings.parityGroup();
  }
  if (settings.failureDomain == FailureDomain::Node && circumstances.nodes == 1) {
    plan.warnings.emplace_back(
        "Failure Domain is Node, but all ranks share one node. The copies protect against the loss "
        "of ranks only");
  }
  return plan;
}

}  // namespace ESR
