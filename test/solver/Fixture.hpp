#pragma once

#include "iteration/Residuals.hpp"
#include "linalg/Views.hpp"
#include "methods/Cg.hpp"
#include "pools/PoolPolicy.hpp"
#include "pools/Resume.hpp"
#include "solver/Start.hpp"
#include "support/Scratch.hpp"
#include "support/Systems.hpp"

namespace ESR::Test {

inline Request unprotectedRequest(const Method& method = Cg::method()) {
  Request request;
  request.method = &method;
  request.settings.policy = PolicyKind::None;
  return request;
}

// At iteration 0, with Jacobi.
inline std::unique_ptr<SolveState> solveFor(const Job& job, const Grid& grid, int checkPeriod = 0,
                                            const Method& method = Cg::method()) {
  const auto map = grid.map(asTeuchos(job.sharedComm()), Distribution::Contiguous);
  Request request = unprotectedRequest(method);
  request.settings.checkPeriod = checkPeriod;
  request.equations = {grid.matrix(map), grid.rhs(map)};
  request.initialGuess = Teuchos::rcp(new MultiVector(map, 1));
  request.preconditioner.listed = PreconditionerSpec::jacobi();
  Carryover::Listed unused;
  std::unique_ptr<SolveState> solve = firstSolveState(job, request, unused);
  solve->history.signature = solve->signature();
  return solve;
}

using DeviceMaker = std::function<std::unique_ptr<Device>(std::size_t bytes)>;

// Has a solve on one rank save its generations on a device of the test's.
inline void saveOn(const DeviceMaker& makeDevice, SolveState& solve, int period, bool inRing) {
  struct Directory final : PoolDirectory {
    explicit Directory(DeviceMaker maker) : PoolDirectory({}), make(std::move(maker)) {}
    std::unique_ptr<PoolSink> create(const PoolName& /*name*/, const PoolPlan& plan) override {
      return makeLocalSink({make(plan.bytes()), plan}, false);
    }
    DeviceMaker make;
  };
  PoolDirectories directories;
  directories.push_back(std::make_unique<Directory>(makeDevice));
  const auto writer =
      std::make_shared<VersionWriter>(PoolSet(MPI_COMM_SELF, nullptr, {}, solve.history.pools),
                                      std::move(directories), std::vector{0}, 0);
  auto policy =
      inRing ? makeInvariantPolicy(solve, writer) : std::make_unique<PoolPolicy>(solve, writer);
  PoolPlan plan;
  policy->reserve(plan);
  ASSERT_EQ(writer->pools.open(plan), "");
  policy->adopt(solve.state);
  solve.generations.emplace(std::move(policy), period, ProtectedState::Full).open(solve.state);
}

inline VersionSearch searchIn(const std::string& directory, const SolveState& solve) {
  PoolDirectories directories;
  directories.push_back(std::make_unique<PoolDirectory>(Location{directory, {}, false, {}}));
  return {MPI_COMM_SELF, std::move(directories), formatFor(solve)};
}

}  // namespace ESR::Test
