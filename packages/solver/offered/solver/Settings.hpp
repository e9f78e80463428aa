// What the user asked for, and the one function that settles it.
#pragma once

#include <string>
#include <vector>

#include "ESR_Job.hpp"
#include "storage/PoolSettings.hpp"

namespace ESR {

enum class PolicyKind { InRam, LocalNvram, RemoteNvram, None };
enum class ProtectedState { Auto, Directions, DirectionAndResidual, Full };
enum class StaticData { Auto, Replicated, Persistent, Callback };
enum class Redundancy { Copies, Parity };
enum class Scaling { InitialResidual, PreconditionedInitialResidual, RightHandSide, None, Given };
enum class PreconditionerKind { Identity, Diagonal, Matrix, General };

struct Stopping {
  double tolerance = 1e-8;
  int maximumIterations = 1000;
  bool assertPositiveDefinite = true;
};

// GMRES' own.
struct CycleSettings {
  int length = 300;
  int maximumRestarts = 20;
  bool flexible = false;
  bool asksForExplicitTest = false;
  bool hasLeftPreconditioner = false;
  bool hasRightPreconditioner = false;
  Scaling explicitScaling = Scaling::InitialResidual;

  // Whether b − A x has a scale of its own, and may lag behind the estimate by any amount.
  bool testsExplicitly() const { return asksForExplicitTest || hasLeftPreconditioner; }
  // Of one that is not split, such as what a recovery puts in place of two.
  bool isAllOnTheLeft() const { return hasLeftPreconditioner && !hasRightPreconditioner; }
};

inline bool usesPools(PolicyKind policy) {
  return policy == PolicyKind::LocalNvram || policy == PolicyKind::RemoteNvram;
}

struct Settings {
  Stopping stopping;
  Scaling scaling = Scaling::InitialResidual;
  double givenScale = 1;
  CycleSettings cycle;
  bool privateMatrixCopy = true;
  bool pipelined = false;
  bool estimateCondition = false;
  PolicyKind policy = PolicyKind::InRam;
  int toleratedFailures = 1;
  FailureDomain failureDomain = FailureDomain::Auto;
  Redundancy redundancy = Redundancy::Copies;
  int parityGroupSize = 8;
  int rowBlockSize = 1;
  int period = 0;
  double meanTimeBetweenFailures = 0;
  ProtectedState protectedState = ProtectedState::Auto;
  StaticData staticData = StaticData::Auto;
  int localSolveIterations = 10000;
  int checkPeriod = 0;
  bool reenter = false;
  bool reportRecoveries = true;
  PoolSettings nvram;

  bool prefersFullState() const;  // under ProtectedState::Auto
  // Whether the store's entries go into the pools rather than into RAM.
  bool storeIsInPools() const { return usesPools(policy) && staticData != StaticData::Replicated; }
  // 0 for copies.
  int parityGroup() const { return redundancy == Redundancy::Parity ? parityGroupSize : 0; }
  // The losses that pools survive. Parity has no other use there, so it need not ask for Mirrors.
  int mirrors() const {
    return nvram.mirrors == 0 && parityGroup() > 0 && storeIsInPools() ? toleratedFailures
                                                                       : nvram.mirrors;
  }
  auto fields() {
    return std::tie(stopping.tolerance, stopping.maximumIterations, stopping.assertPositiveDefinite,
                    scaling, privateMatrixCopy, estimateCondition, policy, toleratedFailures,
                    failureDomain, rowBlockSize, period, meanTimeBetweenFailures, protectedState,
                    staticData, localSolveIterations, checkPeriod, nvram, givenScale, cycle.length,
                    cycle.maximumRestarts, cycle.flexible, cycle.asksForExplicitTest,
                    cycle.hasLeftPreconditioner, cycle.hasRightPreconditioner,
                    cycle.explicitScaling, reenter, reportRecoveries, pipelined, redundancy,
                    parityGroupSize);
  }
};

// What the settings meet when a solve starts or recovers.
struct Circumstances {
  PreconditionerKind preconditioner = PreconditionerKind::Identity;
  bool methodHasPartialStates = true;
  bool methodHasCycles = false;
  bool matrixFree = false;
  bool hasSystemCallback = false;  // Callbacks::matrixFree if the operator is that, else ::system
  bool survivesFailures = true;
  int ranks = 1;
  int domains = 1;
  int nodes = 1;
  int spares = 0;        // at launch
  int storageRanks = 0;  // at launch
};

// Settings with no Auto left.
struct Plan {
  PolicyKind policy = PolicyKind::None;
  // In other failure domains: of generations in RAM, of pools, and of the static data.
  int copies = 0;
  int mirrors = 0;
  int staticCopies = 0;
  int parityGroupSize = 0;  // if not 0, the static data in RAM have parity for as many losses
  int period = 0;
  ProtectedState protectedState = ProtectedState::Full;
  StaticData staticData = StaticData::Replicated;
  std::vector<std::string> warnings;
};

// Throws InvalidInput for settings that do not compose.
Plan settle(Settings settings, const Circumstances& circumstances);

}  // namespace ESR
