#include "Parameters.hpp"

#include <climits>
#include <map>

#include "ESR_Errors.hpp"
#include "Methods.hpp"
#include "ParameterFile.hpp"
#include "belos/Parameters.hpp"
#include "comm/Wire.hpp"

namespace ESR {
namespace {

// For each option, its words and the parameter values that they stand for.
const std::map<std::string, std::string>& wordsOf(const char* option) {
  static const std::map<std::string, std::map<std::string, std::string>> words{
      {"precond",
       {{"jacobi", "RELAXATION"},
        {"gs", "RELAXATION"},
        {"sgs", "RELAXATION"},
        {"sor", "RELAXATION"},
        {"none", ""},
        {"chebyshev", "CHEBYSHEV"},
        {"ilu", "RILUK"},
        {"amg", "MueLu"}}},
      {"policy",
       {{"ram", "In-RAM"}, {"local", "Local NVRAM"}, {"remote", "Remote NVRAM"}, {"none", "None"}}},
      {"redundancy", {{"copies", "Copies"}, {"parity", "Parity"}}},
      {"medium", {{"pmdk", "PMDK"}, {"file", "File"}}},
      {"transport", {{"two-sided", "Two-Sided"}, {"one-sided", "One-Sided"}}},
      {"consistency", {{"flush", "Flush"}, {"invariant", "Invariant"}}},
      {"domain", {{"auto", "Auto"}, {"node", "Node"}, {"rank", "Rank"}}},
      {"state",
       {{"auto", "Auto"},
        {"directions", "Directions"},
        {"residual", "Direction and Residual"},
        {"full", "Full"}}},
      {"static",
       {{"auto", "Auto"},
        {"replicated", "Replicated"},
        {"persistent", "Persistent"},
        {"callback", "Callback"}}}};
  return words.at(option);
}

// The parameters of another type of preconditioner would only be in the way.
void choosePreconditioner(Teuchos::ParameterList& list, const std::string& word) {
  if (word.empty()) return;
  const auto& words = wordsOf("precond");
  const std::string& type = words.at(word);
  const bool same = list.isType<std::string>("Type") &&
                    equalIgnoringCase(list.get<std::string>("Type"), type) && type != "RELAXATION";
  if (same) return;
  list.set("Type", type);
  list.remove("Parameters", false);
  if (word == "gs" || word == "sor" || word == "sgs") {
    list.sublist("Parameters")
        .set("relaxation: type", word == "sgs" ? "Symmetric Gauss-Seidel" : "Gauss-Seidel");
  }
  if (word == "chebyshev") list.sublist("Parameters").set("chebyshev: degree", 3);
  if (word == "amg")
    list.sublist("Parameters")
        .set("smoother: type", "CHEBYSHEV")
        .set("coarse: max size", 500)
        .sublist("smoother: params")
        .set("chebyshev: degree", 2)
        .set("chebyshev: ratio eigenvalue", 10.0);
}

bool isRelaxation(const Teuchos::ParameterList& list) {
  return equalIgnoringCase(list.sublist("Preconditioner").get<std::string>("Type"), "RELAXATION");
}

// Once the list has its preconditioner.
void setUpMethod(Teuchos::ParameterList& list, const SolveOptions& options) {
  const MethodOption& method = methodOption(options.method);
  if (method.needsSymmetry() &&
      (options.preconditioner == "gs" || options.preconditioner == "sor")) {
    throw InvalidInput("--method=" + method.word +
                       " needs a symmetric preconditioner. Choose --precond=sgs or --method=gmres");
  }
  if (options.damping && isRelaxation(list)) {
    list.sublist("Preconditioner")
        .sublist("Parameters")
        .set("relaxation: damping factor", *options.damping);
  }
  if (!list.isParameter("Convergence Tolerance"))
    list.set("Convergence Tolerance", Stopping().tolerance);
  if (!method.isGmres()) return;
  if (options.restartLength) list.set("Num Blocks", *options.restartLength);
  list.get("Num Blocks", 30);
  list.get("Maximum Restarts", INT_MAX);  // --max-iters is the limit.
  if (method.word == "fgmres") list.set("Flexible Gmres", true);
}

// The options that set the Resilience sublist, which no peer reads.
std::string protectionOptionsIn(const SolveOptions& options) {
  const bool checkpoints = options.solver == "checkpoint";
  const bool writes = checkpoints || options.solver == "transactions";
  const std::vector<std::pair<const char*, bool>> candidates{
      {"--policy", !options.policy.empty() && options.policy != "none"},
      {"--tolerate", options.tolerate.has_value()},
      {"--domain", !options.domain.empty()},
      {"--redundancy", !options.redundancy.empty()},
      {"--parity-group", options.parityGroup.has_value()},
      {"--period", options.period && !checkpoints},
      {"--mtbf", options.meanTimeBetweenFailures.has_value()},
      {"--state", !options.state.empty()},
      {"--static", !options.staticData.empty()},
      {"--recovery-precond", !options.recoveryPreconditioner.empty()},
      {"--check-period", options.checkPeriod.has_value()},
      {"--spares", options.spares.has_value()},
      {"--storage-ranks", options.storageRanks.has_value()},
      {"--pool", !options.pool.empty() && !writes},
      {"--medium", !options.medium.empty()},
      {"--transport", !options.transport.empty()},
      {"--consistency", !options.consistency.empty()},
      {"--mirrors", options.mirrors.has_value()},
      {"--snapshots", !options.snapshots.empty()},
      {"--snapshot-period", options.snapshotPeriod.has_value()},
      {"--keep-pools", options.keepPools}};
  std::string names;
  for (const auto& [name, given] : candidates) {
    if (given) names.append(names.empty() ? "" : ", ").append(name);
  }
  return names;
}

// Whether the list asks for any protection but the default.
bool asksForProtection(const Settings& asked) {
  Settings usual;
  usual.stopping = asked.stopping;
  usual.scaling = asked.scaling;
  usual.givenScale = asked.givenScale;
  usual.cycle = asked.cycle;
  usual.estimateCondition = asked.estimateCondition;
  usual.rowBlockSize = asked.rowBlockSize;
  usual.pipelined = asked.pipelined;
  usual.privateMatrixCopy = asked.privateMatrixCopy;
  if (asked.policy == PolicyKind::None) usual.policy = asked.policy;
  return pack(asked) != pack(usual);
}

}  // namespace

std::vector<std::string> choicesOf(const std::string& option) {
  std::vector<std::string> choices;
  if (option == "method") {
    for (const MethodOption& method : methodOptions()) choices.push_back(method.word);
    return choices;
  }
  for (const auto& [word, value] : wordsOf(option.c_str())) choices.push_back(word);
  return choices;
}

Teuchos::ParameterList parametersFor(const SolveOptions& options) {
  const std::string& solver = methodOption(options.method).solver;
  Teuchos::ParameterList list;
  if (!options.parameterFile.empty()) list = readParameterFile(options.parameterFile, solver);
  Teuchos::ParameterList& preconditioner = list.sublist("Preconditioner");
  Teuchos::ParameterList& resilience = list.sublist("Resilience");
  list.get("Maximum Iterations", 10000);
  preconditioner.get("Type", "RELAXATION");
  if (!options.galeri.name.empty()) {
    resilience.get("Row Block Size", options.galeri.unknownsPerPoint());
  }

  const auto setNumber = [](Teuchos::ParameterList& target, const char* name, const auto& value) {
    if (value) target.set(name, *value);
  };
  setNumber(list, "Convergence Tolerance", options.tolerance);
  setNumber(list, "Maximum Iterations", options.maximumIterations);
  setNumber(resilience, "Tolerated Failures", options.tolerate);
  setNumber(resilience, "Period", options.period);
  setNumber(resilience, "Mean Time Between Failures", options.meanTimeBetweenFailures);
  setNumber(resilience, "Spare Ranks", options.spares);
  const auto setWord = [&](const char* name, const char* option, const std::string& word) {
    if (!word.empty()) resilience.set(name, wordsOf(option).at(word));
  };
  setWord("Policy", "policy", options.policy);
  const bool wantsPools =
      !options.pool.empty() || options.mirrors.value_or(0) > 0 || !options.snapshots.empty();
  if (wantsPools && options.solver == "esr" && !resilience.isParameter("Policy"))
    setWord("Policy", "policy", "local");
  setWord("Failure Domain", "domain", options.domain);
  setWord("Redundancy", "redundancy", options.redundancy);
  setNumber(resilience, "Parity Group Size", options.parityGroup);
  setWord("Protected State", "state", options.state);
  setWord("Static Data", "static", options.staticData);
  setNumber(resilience, "Storage Ranks", options.storageRanks);
  Teuchos::ParameterList& nvram = resilience.sublist("NVRAM");
  setNumber(nvram, "Mirrors", options.mirrors);
  setNumber(nvram, "Snapshot Period", options.snapshotPeriod);
  if (!options.pool.empty()) nvram.set("Directory", options.pool);
  if (!options.snapshots.empty()) nvram.set("Snapshot Directory", options.snapshots);
  if (!options.medium.empty()) nvram.set("Medium", wordsOf("medium").at(options.medium));
  if (!options.transport.empty())
    nvram.set("Transport", wordsOf("transport").at(options.transport));
  if (!options.consistency.empty())
    nvram.set("Consistency", wordsOf("consistency").at(options.consistency));
  setNumber(resilience, "Check Period", options.checkPeriod);
  if (options.keepPools) nvram.set("Keep Pools", true);
  if (const Settings soFar = readParameters(list, solver).settings;
      soFar.policy == PolicyKind::RemoteNvram)
    resilience.get("Storage Ranks", 1 + soFar.mirrors());
  choosePreconditioner(preconditioner, options.preconditioner);
  if (equalIgnoringCase(preconditioner.get<std::string>("Type"), "MueLu") &&
      !options.galeri.name.empty()) {
    preconditioner.sublist("Parameters")
        .get("number of equations", options.galeri.unknownsPerPoint());
  }
  choosePreconditioner(resilience.sublist("Recovery Solver"), options.recoveryPreconditioner);
  setUpMethod(list, options);
  if (options.pipelined && options.method == "cg") list.set("Pipelined", true);
  readParameters(list, solver);
  return list;
}

std::vector<std::string> idleOptions(const SolveOptions& options,
                                     const Teuchos::ParameterList& list) {
  const MethodOption& method = methodOption(options.method);
  const Parameters parameters = readParameters(list, method.solver);
  std::vector<std::string> warnings = parameters.warnings;
  const auto idle = [&](bool holds, const std::string& when, const std::string& what) {
    if (holds) warnings.push_back("no effect on the solve " + when + ": " + what);
  };
  const GaleriGrid& grid = options.galeri;
  if (!grid.name.empty()) {
    idle(grid.ny > 0 && grid.dimensions() < 2, "of " + grid.name, "--ny");
    idle(grid.nz > 0 && grid.dimensions() < 3, "of " + grid.name, "--nz");
    idle(options.allowNonsymmetric && grid.isSymmetric(), "of " + grid.name,
         "--allow-nonsymmetric");
  }
  idle(options.restartLength && !method.isGmres(), "with --method=" + method.word, "--restart");
  idle(options.pipelined && (method.word != "cg" || options.solver != "esr"),
       "unless it is ESR's CG", "--pipelined");
  idle(options.damping && !isRelaxation(list), "unless --precond is jacobi, gs, sgs or sor",
       "--omega");
  if (options.solver == "esr") return warnings;
  const std::string names = protectionOptionsIn(options);
  const bool listed = names.empty() && options.pool.empty() && !options.period &&
                      asksForProtection(parameters.settings);
  idle(!names.empty() || listed, "with --solver=" + options.solver,
       listed ? "the Resilience sublist" : names);
  return warnings;
}

}  // namespace ESR
