#include "Suites.hpp"

#include <Kokkos_Macros.hpp>
#include <algorithm>
#include <cmath>
#include <map>

#include "solve/Peers.hpp"

namespace ESR {
namespace {

const Contender stock{"Belos PseudoBlockCG", "--solver=belos"};
const Contender twin{"Belos", "--solver=belos"};
const Contender ours{"ESR", ""};

class Tables {
 public:
  explicit Tables(const BenchOptions& options) : options_(options) {}

  Suite speed() const {
    std::vector<Contender> all{stock, {"Belos single-reduction CG", "--solver=single-reduction"}};
    if (hasModule("petsc")) {
      all.insert(all.end(), {{"PETSc KSPCG", "--solver=petsc"},
                             {"PETSc KSPCG, BAIJ", "--solver=petsc-baij"},
                             {"PETSc KSPCG, SBAIJ", "--solver=petsc-sbaij"}});
    }
    if (hasModule("hypre")) all.push_back({"hypre PCG", "--solver=hypre"});
    all.insert(all.end(), {{"checkpoint to a file, period 20", "--solver=checkpoint --pool={slow}"},
                           ours,
                           {"ESR, period 1", "--period=1"}});
    return {"Time to solution over stock Belos'",
            "solve_seconds",
            true,
            {grid("Laplace3D", 60, 60, 98, all), grid("Laplace3D", 128, 128, 192, all),
             grid("Brick3D", 60, 60, 98, all), grid("Elasticity3D", 24, 24, 32, all),
             grid("Scattered3D", 60, 60, 98, all)}};
  }

  Suite methods() const {
    const bool withPetsc = hasModule("petsc");
    const auto with = [&](const std::string& words, const std::string& options, bool petsc,
                          const std::string& problem = "ConvectionDiffusion3D") {
      Group group = grid(problem, 60, 60, 98, {twin, ours});
      if (petsc) group.contenders.push_back({"PETSc", "--solver=petsc"});
      return Group{group.name + ", " + words, group.problem + " " + options, group.contenders};
    };
    return {"Time to solution over that of each method's stock twin in Belos",
            "solve_seconds",
            true,
            {with("GMRES(30)", "--method=gmres", withPetsc),
             with("GMRES(30) with ILU", "--method=gmres --precond=ilu", false),
             with("BiCGStab", "--method=bicgstab", withPetsc),
             with("MINRES", "--method=minres", withPetsc, "Laplace3D"),
             with("300 Jacobi steps", "--method=richardson --max-iters=300", withPetsc)}};
  }

  Suite preconditioners() const {
    const auto with = [&](const std::string& words, const std::string& options, int side) {
      Group group = grid("Laplace3D", side, side, side * 49 / 30, {stock, ours});
      return Group{group.name + ", " + words, group.problem + " " + options, group.contenders};
    };
    return {"Time to solution over stock Belos', with the preconditioner's set-up",
            "solve_seconds",
            true,
            {with("Chebyshev", "--precond=chebyshev", 60), with("AMG", "--precond=amg", 60),
             with("50 AMG solves of a changing matrix", "--precond=amg --solves=50", 30)}};
  }

  Suite threads() const {
    const std::vector<Contender> all{{"Belos, threads", stock.options, 0, false, true},
                                     {"ESR, threads", "", 0, false, true},
                                     {"Belos, ranks", stock.options},
                                     {"ESR, ranks", ""}};
    return {"Time to solution over stock Belos' on one rank with a thread in place of each",
            "solve_seconds",
            true,
            {grid("Laplace3D", 90, 90, 90, all), grid("Elasticity3D", 24, 24, 32, all)}};
  }

  Suite recovery() const {
    Group group =
        grid("Laplace3D", 80, 80, 80,
             {stock,
              {"ESR, no failure", ""},
              {"ESR, one rank killed half-way", "--kill=1@{half}"},
              {"ESR Directions, one killed half-way", "--state=directions --kill=1@{half}"}});
    group.ranks = 4;
    return {"Time to solution over stock Belos' without a failure", "solve_seconds", true, {group}};
  }

  Suite memory() const {
    const std::vector<Contender> all{stock,
                                     ours,
                                     {"ESR, Static Data = Callback", "--static=callback"},
                                     {"ESR, Local NVRAM", "--policy=local --pool={fast}", 0, true}};
    Suite suite{"Peak of the live heap over stock Belos'",
                "peak_heap_bytes",
                true,
                {grid("Laplace3D", 60, 60, 87, all), grid("Laplace3D", 128, 128, 192, all)}};
    for (Group& group : suite.groups) group.problem += " --measure-heap --max-iters=70";
    Group gmres = grid("ConvectionDiffusion3D", 60, 60, 98, all);
    gmres.name += ", GMRES(30)";
    gmres.problem += " --method=gmres --measure-heap";
    gmres.contenders.front() = twin;
    suite.groups.push_back(gmres);
    return suite;
  }

  // After Figures 5, 7 and 8 of Fridman et al.
  Suite persistence() const {
    const std::string local = "--policy=local --pool=";
    const std::string remote = "--policy=remote --pool=";
    const std::string window = " --transport=one-sided";
    const std::vector<Contender> media{
        {"ESR In-RAM", ""},
        {"ESR local PMDK, cache-line flushes", local + "{fast}", 0, true},
        {"ESR local PMDK, msync", local + "{slow}"},
        {"ESR local file", local + "{slow} --medium=file"},
        {"ESR local window, cache-line flushes", local + "{fast}" + window, 0, true},
        {"ESR local window, RAM unpersisted", local + "{fast}" + window},
        {"ESR remote PMDK, cache-line flushes", remote + "{fast}", 1, true},
        {"ESR remote file", remote + "{slow} --medium=file", 1},
        {"ESR remote window, cache-line flushes", remote + "{fast}" + window, 1, true},
        {"ESR remote window, RAM unpersisted", remote + "{fast}" + window, 1}};
    Group copies = grid("Laplace3D", 60, 60, 98, {});
    for (const std::string count : {"1", "2", "3"}) {
      copies.contenders.push_back({"ESR In-RAM, tolerating " + count, "--tolerate=" + count});
      copies.contenders.push_back({"ESR local PMDK, mirrors " + count,
                                   "--policy=local --pool={fast} --mirrors=" + count, 0, true});
    }
    copies.ranks = 4;
    Suite suite{
        "Seconds that a generation of directions adds",
        "generation_seconds",
        false,
        {grid("Laplace3D", 30, 30, 98, media), grid("Laplace3D", 60, 60, 98, media), copies}};
    // A save to disk must end within the period, or no iteration is left to compare with.
    for (Group& group : suite.groups)
      group.problem += " --state=directions --period=200 --tol=0 --max-iters=1000";
    return suite;
  }

  Suite consistency() const {
    const std::string pool = " --policy=local --pool={fast}";
    const std::string invariant = "--consistency=invariant" + pool;
    const std::vector<Contender> all{
        {"ESR, unprotected", "--policy=none"},
        {"ESR Invariant", invariant, 0, true},
        {"ESR Invariant, Static Data = Callback", invariant + " --static=callback", 0, true},
        {"ESR Invariant, period 1", invariant + " --period=1", 0, true},
        {"ESR Flush", pool, 0, true},
        {"ESR Flush, period 1", pool + " --period=1", 0, true},
        {"a libpmemobj transaction an iteration", "--solver=transactions --pool={fast}", 0, true},
        stock};
    Group group = grid("Laplace3D", 60, 60, 98, all);
    group.problem += " --tol=0 --max-iters=1000";
    return {
        "Time of 1,000 iterations over ESR's without protection", "solve_seconds", true, {group}};
  }

  static Suite preCopy(bool traffic) {
    const std::vector<Contender> forms{{"no pre-copy", "--pre-copy=0"},
                                       {"ESR at once", "--pre-copy=1"},
                                       {"ESR delayed", "--pre-copy=2"},
                                       {"ESR delayed, with prediction", "--pre-copy=3"}};
    const Group alone{"8 chunks of 2 MiB at 150 MB/s", "time-steps --pool={fast}", forms};
    const Group paired{alone.name + ", with a buddy", alone.problem + " --buddies=1", forms};
    if (traffic)
      return {"Peak traffic to the buddy, over that without pre-copy",
              "peak_bytes_to_buddy",
              true,
              {paired}};
    return {"Time that checkpoints block a step, over that without pre-copy",
            "blocked_seconds",
            true,
            {alone, paired}};
  }

 private:
  Group grid(const std::string& name, int nx, int ny, int nz,
             std::vector<Contender> contenders) const {
    if (!options_.matrixFile.empty())
      return {options_.matrixFile, "solve --matrix={matrix}", std::move(contenders)};
    const auto side = [&](int points) {
      return std::to_string(std::max(5L, std::lround(points * options_.scale)));
    };
    return {
        name + " " + side(nx) + "x" + side(ny) + "x" + side(nz),
        "solve --galeri=" + name + " --nx=" + side(nx) + " --ny=" + side(ny) + " --nz=" + side(nz),
        std::move(contenders)};
  }

  const BenchOptions& options_;
};

}  // namespace

std::vector<std::string> suiteNames() {
  std::vector<std::string> names{"speed",       "methods",  "preconditioners",
                                 "recovery",    "memory",   "persistence",
                                 "consistency", "pre-copy", "buddy-traffic"};
#ifdef KOKKOS_ENABLE_OPENMP
  names.emplace_back("threads");
#endif
  return names;
}

Suite suiteNamed(const std::string& name, const BenchOptions& options) {
  const Tables tables(options);
  const std::map<std::string, Suite> all{{"speed", tables.speed()},
                                         {"methods", tables.methods()},
                                         {"preconditioners", tables.preconditioners()},
                                         {"threads", tables.threads()},
                                         {"recovery", tables.recovery()},
                                         {"memory", tables.memory()},
                                         {"persistence", tables.persistence()},
                                         {"consistency", tables.consistency()},
                                         {"pre-copy", Tables::preCopy(false)},
                                         {"buddy-traffic", Tables::preCopy(true)}};
  Suite suite = all.at(name);
  // A file stands in for every grid.
  const auto same = [](const Group& a, const Group& b) {
    return a.problem == b.problem && a.ranks == b.ranks;
  };
  suite.groups.erase(std::unique(suite.groups.begin(), suite.groups.end(), same),
                     suite.groups.end());
  const auto unwanted = [&](const Group& group) {
    return group.name.find(options.only) == std::string::npos;
  };
  suite.groups.erase(std::remove_if(suite.groups.begin(), suite.groups.end(), unwanted),
                     suite.groups.end());
  return suite;
}

}  // namespace ESR
