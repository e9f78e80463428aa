#include "solver/Resilience.hpp"

#include "storage/ParityEncoder.hpp"

namespace ESR {
namespace {

void readNvram(ParameterReader reader, PoolSettings& nvram) {
  reader.read("Directory", nvram.directory,
              "Where the pools are, on each node that holds some. The NVRAM policies need it.");
  reader.choose<MediumKind>("Medium", nvram.medium,
                            {{"PMDK", MediumKind::Pmdk}, {"File", MediumKind::File}},
                            "Whether pools are written through libpmemobj or as plain files.");
  reader.read("Run Name", nvram.runName,
              "Whose pools these are. Those of another run are refused. esr solve derives it from "
              "the system.");
  reader.read("Resume", nvram.resume, "Whether a solve goes on from pools that hold its system.");
  reader.read("Keep Pools", nvram.keepPools, "Whether pools and snapshots stay when a solve ends.");
  reader.read("Mirrors", nvram.mirrors, 0,
              "Copies of each pool in other failure domains. Under Parity, the losses that it "
              "covers, where 0 stands for Tolerated Failures unless Static Data is Replicated.");
  reader.read("Snapshot Directory", nvram.snapshotDirectory, "A directory that all ranks share.");
  reader.read("Snapshot Period", nvram.snapshotPeriod, 0,
              "Iterations between snapshots, rounded up to a generation. Snapshots need Protected "
              "State = Full.");
  reader.read("Snapshots Kept", nvram.snapshotsKept, 1, "Older snapshots are removed.");
  reader.choose<bool>("Transport", nvram.oneSided, {{"Two-Sided", false}, {"One-Sided", true}},
                      "How bytes reach a pool. One-Sided recovers by relaunch only, and excludes "
                      "File, mirrors and spares.");
  reader.choose<bool>(
      "Consistency", nvram.invariant, {{"Flush", false}, {"Invariant", true}},
      "Invariant keeps the vectors in the pool and seldom flushes; a resume tests "
      "which version is whole. It needs Local NVRAM, PMDK and Full, and no mirrors.");
}

void readRedundancy(ParameterReader& reader, Settings& settings) {
  reader.choose<Redundancy>("Redundancy", settings.redundancy,
                            {{"Copies", Redundancy::Copies}, {"Parity", Redundancy::Parity}},
                            "How the static data, commits and pools survive a loss. Parity takes a "
                            "fraction of the room. Generations in RAM are always copies.");
  reader.read("Parity Group Size", settings.parityGroupSize, 2,
              "Ranks that share their parity, each in another failure domain; fewer if those are "
              "fewer. At most 255.");
}

void settleParity(Settings& settings) {
  settings.nvram.parityGroupSize = settings.parityGroup();
  if (settings.parityGroup() > 0) {
    checkParityGroupSize(settings.parityGroupSize,
                         std::max(settings.toleratedFailures, settings.nvram.mirrors));
  }
}

}  // namespace

void readSpec(ParameterReader& reader, PreconditionerSpec& spec, const std::string& types) {
  reader.read("Type", spec.type, types + "; empty for none.");
  reader.read("Parameters", spec.parameters, "That preconditioner's own list.");
}

void readResilience(ParameterReader& top, Resilience& parameters) {
  ParameterReader reader = top.sublist("Resilience", "How the solve is protected.");
  Settings& settings = parameters.settings;
  reader.choose<PolicyKind>("Policy", settings.policy,
                            {{"In-RAM", PolicyKind::InRam},
                             {"Local NVRAM", PolicyKind::LocalNvram},
                             {"Remote NVRAM", PolicyKind::RemoteNvram},
                             {"None", PolicyKind::None}},
                            "Where the copies are kept.");
  reader.read("Tolerated Failures", settings.toleratedFailures, 0,
              "How many failure domains may be lost at once, for copies in RAM.");
  reader.choose<FailureDomain>(
      "Failure Domain", settings.failureDomain,
      {{"Auto", FailureDomain::Auto}, {"Node", FailureDomain::Node}, {"Rank", FailureDomain::Rank}},
      "What fails as one. Auto is the node where there are more nodes than tolerated failures.");
  readRedundancy(reader, settings);
  reader.read("Continue After Failure", parameters.continueAfterFailure,
              "Whether solve() returns as usual after a recovery. The caller then takes the "
              "solution from ESR::lastOutcome().");
  reader.read("Re-enter After Failure", settings.reenter,
              "Whether, in a Context, a solve that has met a failure never returns, and run() "
              "starts again.");
  reader.read("Report Recoveries", settings.reportRecoveries,
              "Whether each recovery prints a line on standard error.");
  reader.read("Spare Ranks", parameters.spareRanks, 0,
              "Ranks that wait to replace dead ones. Needs an ESR::Context.");
  reader.read("Storage Ranks", parameters.storageRanks, 0,
              "Ranks that hold the pools of Remote NVRAM; the highest. Needs an ESR::Context.");
  reader.read("Row Block Size", settings.rowBlockSize, 1,
              "Consecutive rows that move together, such as a mesh node's unknowns. It must divide "
              "each rank's rows. MueLu's number of equations is its default.");
  reader.read("Period", settings.period, 0,
              "Iterations between generations. 0 chooses from measured costs, so that they take "
              "about 3% of the run.");
  reader.read(
      "Mean Time Between Failures", settings.meanTimeBetweenFailures, 0,
      "In seconds, for the whole job. If not 0, Period = 0 wastes the least expected time.");
  reader.read("Check Period", settings.checkPeriod, 0,
              "Iterations between tests for silent corruption of the vectors; 0 for none.");
  reader.choose<ProtectedState>(
      "Protected State", settings.protectedState,
      {{"Auto", ProtectedState::Auto},
       {"Directions", ProtectedState::Directions},
       {"Direction and Residual", ProtectedState::DirectionAndResidual},
       {"Full", ProtectedState::Full}},
      "What a generation saves. Auto is Full, but in RAM with a fixed Period below 10 the least "
      "that works.");
  reader.choose<StaticData>("Static Data", settings.staticData,
                            {{"Auto", StaticData::Auto},
                             {"Replicated", StaticData::Replicated},
                             {"Persistent", StaticData::Persistent},
                             {"Callback", StaticData::Callback}},
                            "Where lost rows of A and b come from. Auto is Persistent under the "
                            "NVRAM policies, else Replicated.");

  ParameterReader local =
      reader.sublist("Recovery Solver", "The local solves that re-form lost rows.");
  readSpec(local, parameters.recoverySolver, "A name that Ifpack2::Factory knows");
  local.read("Maximum Iterations", settings.localSolveIterations, 0,
             "If a local solve needs more, the method restarts from the estimate that it has.");
  readNvram(reader.sublist("NVRAM", "The pools of the NVRAM policies."), settings.nvram);
  settings.nvram.onStorageRanks = settings.policy == PolicyKind::RemoteNvram;
  settleParity(settings);
}

}  // namespace ESR
