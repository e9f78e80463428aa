// The command line of `esr`.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "ESR_Errors.hpp"
#include "ExitStatus.hpp"
#include "Refusal.hpp"
#include "bench/Command.hpp"
#include "inspect/Command.hpp"
#include "parameters/Command.hpp"
#include "plan/Command.hpp"
#include "recover/Command.hpp"
#include "solve/Command.hpp"

namespace {

// NaN passes every CLI::Range.
std::string isNoNaN(const std::string& text) {
  return std::isnan(std::strtod(text.c_str(), nullptr)) ? "Value " + text + " is not a number" : "";
}

void describeSystem(CLI::App& solve, ESR::SolveOptions& options) {
  CLI::App& system = *solve.add_option_group("System");
  auto* matrix =
      system.add_option("--matrix", options.matrixFile,
                        "a Matrix Market file, which may be compressed or in an archive");
  auto* galeri = system.add_option("--galeri", options.galeri.name, "a Galeri problem")
                     ->transform(CLI::IsMember(ESR::galeriProblems(), CLI::ignore_case))
                     ->excludes(matrix);
  const CLI::Range side(1, 1 << 30);
  system.add_option("--nx", options.galeri.nx, "its points along x (20)")
      ->check(side)
      ->needs(galeri);
  system.add_option("--ny", options.galeri.ny, "along y (as --nx)")->check(side)->needs(galeri);
  system.add_option("--nz", options.galeri.nz, "along z (as --nx)")->check(side)->needs(galeri);
  system.add_option("--rhs", options.rhsFile, "a Matrix Market file (b = A times ones)");
  system.add_flag("--allow-nonsymmetric", options.allowNonsymmetric, "do not refuse such a matrix");
}

void describeSolver(CLI::App& solve, ESR::SolveOptions& options) {
  const auto oneOf = [](const char* option) { return CLI::IsMember(ESR::choicesOf(option)); };
  CLI::App& solver = *solve.add_option_group("Solver");
  solver.add_option("--method", options.method, "(cg)")->check(oneOf("method"));
  solver
      .add_option("--solver", options.solver,
                  "belos is the method's stock twin; the rest are further peers (esr)")
      ->check(CLI::IsMember({"esr", "belos", "single-reduction", "petsc", "petsc-baij",
                             "petsc-sbaij", "hypre", "checkpoint", "transactions"}));
  solver.add_option("--precond", options.preconditioner, "(jacobi)")->check(oneOf("precond"));
  solver.add_option("--omega", options.damping, "the damping of jacobi, gs, sgs and sor (1)")
      ->check(CLI::Range(1e-9, 2.0, "in (0, 2]"))
      ->check(isNoNaN);
  solver.add_option("--restart", options.restartLength, "iterations in a cycle of GMRES (30)")
      ->check(CLI::Range(1, 1 << 30));
  solver.add_flag("--pipelined", options.pipelined, "overlap the reductions of CG with other work");
  solver.add_option("--tol", options.tolerance, "on the residual over the initial one (1e-8)");
  solver.add_option("--max-iters", options.maximumIterations, "(10000)");
  solver.add_option("--params", options.parameterFile,
                    "a Teuchos XML or YAML list, which the other options override");

  CLI::App& guard = *solve.add_option_group("Protection");
  guard
      .add_option("--policy", options.policy,
                  "where copies are kept (ram; local with --pool, --mirrors or --snapshots)")
      ->check(oneOf("policy"));
  guard.add_option("--tolerate", options.tolerate, "failure domains that may be lost at once (1)");
  guard.add_option("--domain", options.domain, "what fails as one (auto)")->check(oneOf("domain"));
  guard.add_option("--redundancy", options.redundancy, "of the static data and of pools (copies)")
      ->check(oneOf("redundancy"));
  guard.add_option("--parity-group", options.parityGroup, "ranks that share their parity (8)");
  guard.add_option("--period", options.period,
                   "iterations between generations (0: from measured costs)");
  guard.add_option("--mtbf", options.meanTimeBetweenFailures,
                   "the job's mean seconds between failures, for --period=0");
  guard.add_option("--state", options.state, "what a generation saves (auto)")
      ->check(oneOf("state"));
  guard
      .add_option("--static", options.staticData,
                  "where lost rows of A and b come from (replicated)")
      ->check(oneOf("static"));
  guard
      .add_option("--recovery-precond", options.recoveryPreconditioner,
                  "for the local solves (jacobi)")
      ->check(oneOf("precond") & !CLI::IsMember({"amg", "gs", "sor"}));
  guard.add_option("--check-period", options.checkPeriod,
                   "iterations between tests for silent corruption (0: none)");
  guard.add_option("--spares", options.spares, "ranks that wait to replace dead ones (0)");
  guard.add_option("--kill", options.kills,
                   "RANK@WHEN[,...]: that rank sends itself SIGKILL. RANK may be all, and WHEN is "
                   "an iteration or a step such as shrink");
}

void describePools(CLI::App& solve, ESR::SolveOptions& options) {
  CLI::App& pools = *solve.add_option_group("Pools, for --policy=local and remote");
  pools.add_option("--pool", options.pool,
                   "their directory; the same command again resumes from it");
  pools.add_option("--medium", options.medium, "(pmdk)")
      ->check(CLI::IsMember(ESR::choicesOf("medium")));
  pools.add_option("--mirrors", options.mirrors, "copies of each in other failure domains (0)");
  pools.add_option("--storage-ranks", options.storageRanks,
                   "the highest ranks hold them (for remote, 1 more than --mirrors)");
  pools.add_option("--transport", options.transport, "(two-sided)")
      ->check(CLI::IsMember(ESR::choicesOf("transport")));
  pools.add_option("--consistency", options.consistency, "(flush)")
      ->check(CLI::IsMember(ESR::choicesOf("consistency")));
  pools.add_option("--snapshots", options.snapshots, "a shared directory for numbered snapshots");
  pools.add_option("--snapshot-period", options.snapshotPeriod, "iterations between those");
  pools.add_flag("--keep-pools", options.keepPools, "leave them when the solve has ended");
}

void describeOutput(CLI::App& solve, ESR::SolveOptions& options) {
  CLI::App& output = *solve.add_option_group("Output");
  // After "--out=", CLI11 would take the next option for the file's name.
  const auto isNoOption = [](const std::string& name) {
    return name.rfind("--", 0) == 0 ? "the file's name is missing" : "";
  };
  output.add_option("--out", options.solutionFile, "the solution, in Matrix Market")
      ->check(isNoOption);
  output.add_option("--report", options.reportFile, "what the solve did, in JSON")
      ->check(isNoOption);
  output.add_option("--events", options.eventFile, "what it is doing, in JSON Lines")
      ->check(isNoOption);
  output.add_option("--plot", options.plotFile, "the residuals and the failures, in SVG")
      ->check(isNoOption);

  CLI::App& bench = *solve.add_option_group("For esr bench");
  bench.add_option("--solves", options.solves, "solve this often, changing the matrix between")
      ->check(CLI::PositiveNumber);
  bench.add_flag("--measure-heap", options.measureHeap, "add the peak of the heap to the report");
}

void describeBench(CLI::App& bench, ESR::BenchOptions& options) {
  bench.option_defaults()->always_capture_default();
  bench.add_option("SUITE", options.suites, "all of them if none is named")
      ->check(CLI::IsMember(ESR::suiteNames()))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  bench.add_option("--only", options.only, "the problems whose names contain this");
  bench.add_option("--matrix", options.matrixFile, "a Matrix Market file in place of the grids")
      ->check(CLI::ExistingFile);
  bench.add_option("--ranks", options.ranks, "give each a core")->check(CLI::PositiveNumber);
  bench.add_option("--repeats", options.repeats, "interleaved rounds")->check(CLI::PositiveNumber);
  bench.add_option("--scale", options.scale, "a factor on each side of the grids")
      ->check(CLI::Range(0.01, 100.0))
      ->check(isNoNaN);
  bench.add_option("--fast", options.fastDirectory, "a directory in RAM or on persistent memory");
  bench.add_option("--slow", options.slowDirectory, "a directory on a disk");
  bench.add_option("--out", options.out, "a directory for the JSON and the plots");
}

void describePlan(CLI::App& plan, ESR::Machine& machine, ESR::Workload& workload) {
  const auto add = [&](const char* name, auto& value, const char* meaning) {
    return plan.add_option(name, value, meaning)
        ->capture_default_str()
        ->check(CLI::Range(1e-9, 1e18, "POSITIVE"))
        ->check(isNoNaN);
  };
  add("--nodes", machine.nodes, "that compute");
  add("--ranks-per-node", machine.ranksPerNode, "");
  plan.add_option("--storage-nodes", machine.storageNodes, "for Remote NVRAM (0)")
      ->check(CLI::NonNegativeNumber);
  add("--memory", machine.memoryGigabytes, "GB on a node");
  add("--memory-bandwidth", machine.memoryBandwidth, "GB/s on a node");
  add("--network-bandwidth", machine.networkBandwidth, "GB/s out of a node");
  add("--nvram-bandwidth", machine.nvramBandwidth, "GB/s into a node's pools");
  add("--latency", machine.latencyMicroseconds, "microseconds for a message");
  add("--rank-mtbf", machine.rankMtbfHours, "mean hours until one given rank dies");
  add("--node-mtbf", machine.nodeMtbfHours, "mean hours until one given node is lost");
  add("--relaunch", machine.relaunchSeconds, "seconds to launch the job again");
  plan.add_option("--method", workload.method, "as in esr solve")
      ->capture_default_str()
      ->check(CLI::IsMember(ESR::choicesOf("method")));
  add("--restart", workload.restartLength, "iterations in a cycle of GMRES")
      ->check(CLI::Range(1, 1 << 30));
  add("--rows", workload.rows, "of the matrix");
  add("--entries-per-row", workload.entriesPerRow, "");
  add("--iterations", workload.iterations, "in the whole run")->check(CLI::Range(1.0, 1e15));
  plan.add_option("--redundancy", workload.redundancy, "as in esr solve")
      ->capture_default_str()
      ->check(CLI::IsMember(ESR::choicesOf("redundancy")));
  add("--parity-group", workload.parityGroup, "ranks that share their parity")
      ->check(CLI::Range(2, 255));
  add("--tolerate", workload.toleratedFailures, "ranks that In-RAM may lose at once")
      ->check(CLI::Range(1, 1000000));
}

void describeRecover(CLI::App& recover, ESR::RecoverOptions& options) {
  recover.footer(
      "Launch it with esr-run if the directories are on several nodes.\nExit status: 0 if no cache "
      "is left, 2 bad input, 3 if one was refused or could not be written.");
  recover.add_option("DIR", options.directories, "what esr_cache_directory was, on each node")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  recover.add_option("--file", options.file, "only the caches of this file")
      ->check([](const std::string& name) { return name.empty() ? "the name is missing" : ""; });
  auto* force = recover.add_flag("--force", options.force,
                                 "even if the file has been changed, or logs are missing");
  recover
      .add_flag("--discard", options.discard, "remove the caches, and leave the files as they are")
      ->excludes(force);
}

// Help and the version come this way too.
int answer(const CLI::App& app, const CLI::ParseError& error) {
  std::ostringstream text;
  const bool bad = app.exit(error, text, text) != 0;
  const bool isJob = app.get_subcommands().empty() || app.got_subcommand("solve");
  if (bad && isJob) return ESR::refuse(text.str());
  if (bad) throw ESR::InvalidInput(error.what());
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (rank == nullptr || std::string(rank) == "0") std::cout << text.str();
  return ESR::ExitStatus::success;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("ESR, iterative solvers that survive the death of MPI ranks", "esr");
  app.set_version_flag("--version", "ESR " ESR_VERSION "\n" ESR_BUILT_WITH);
  app.require_subcommand(1);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  CLI::App& solve = *app.add_subcommand("solve", "Solve A x = b; launch it with esr-run");
  solve.footer(
      "Exit status: 0 converged, 1 not converged, 2 bad input, 3 unrecoverable,\n75 stopped by "
      "SIGTERM and resumable.");
  ESR::SolveOptions options;
  describeSystem(solve, options);
  describeSolver(solve, options);
  describePools(solve, options);
  describeOutput(solve, options);
  CLI::App& inspect = *app.add_subcommand(
      "inspect", "List the generations and file caches in pools, and whether they are whole");
  inspect.footer("Exit status: 0 if one can be resumed or recovered, 1 if none can, 2 bad input.");
  std::vector<std::string> directories;
  inspect.add_option("DIR", directories, "directories of pools or snapshots, taken together")
      ->required()
      ->check(CLI::ExistingDirectory)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  ESR::RecoverOptions recoverOptions;
  CLI::App& recover = *app.add_subcommand("recover", "Write file caches back to their files");
  describeRecover(recover, recoverOptions);
  ESR::BenchOptions benchOptions;
  CLI::App& bench =
      *app.add_subcommand("bench", "Compare ESR with other solvers; it launches its own jobs");
  describeBench(bench, benchOptions);
  CLI::App& bandwidth = *app.add_subcommand("bandwidth")->group("");
  bandwidth.add_option("--report", options.reportFile);
  CLI::App& steps = *app.add_subcommand("time-steps")->group("");
  ESR::TimeStepOptions stepOptions;
  steps.add_option("--report", options.reportFile);
  steps.add_option("--pool", stepOptions.directory);
  steps.add_option("--pre-copy", stepOptions.preCopy);
  steps.add_option("--buddies", stepOptions.buddies);
  ESR::Machine machine;
  ESR::Workload workload;
  CLI::App& plan =
      *app.add_subcommand("plan", "Forecast what each policy costs and risks on a machine");
  describePlan(plan, machine, workload);
  const CLI::Option& json = *plan.add_flag("--json", "in place of the table");
  const CLI::App& parameters =
      *app.add_subcommand("parameters", "List the solver's parameters, in Markdown");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return answer(app, error);
  }
  if (parameters.parsed()) return ESR::runParameters(std::cout);
  if (recover.parsed()) return ESR::runRecover(recoverOptions, std::cout);
  if (bench.parsed()) return ESR::runBench(benchOptions, std::cout);
  if (bandwidth.parsed()) return ESR::runBandwidth(options.reportFile);
  if (steps.parsed()) return ESR::runTimeSteps(stepOptions, options.reportFile);
  if (plan.parsed()) return ESR::runPlan(machine, workload, json.count() > 0, std::cout);
  return inspect.parsed() ? ESR::runInspect(directories, std::cout) : ESR::runSolve(options);
} catch (const ESR::InvalidInput& error) {
  std::cerr << "esr: " << error.what() << '\n';
  return ESR::ExitStatus::badInput;
} catch (const std::exception& error) {
  std::cerr << "esr: " << error.what() << '\n';
  return ESR::ExitStatus::unrecoverable;
}
