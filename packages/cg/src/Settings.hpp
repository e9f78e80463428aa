// What the user asked for, and the one function that settles it.
#pragma once

#include <string>
#include <vector>

#include "ESR_Job.hpp"

namespace ESR {

enum class PolicyKind { InRam, None };
enum class ProtectedState { Auto, Directions, DirectionAndResidual, Full };
enum class StaticData { Auto, Replicated, Callback };
enum class Scaling { InitialResidual, PreconditionedInitialResidual, RightHandSide, None };
enum class PreconditionerKind { Identity, Diagonal, Matrix, General };

struct Stopping {
  double tolerance = 1e-8;
  int maximumIterations = 1000;
  bool assertPositiveDefinite = true;
};

struct Settings {
  Stopping stopping;
  Scaling scaling = Scaling::InitialResidual;
  bool privateMatrixCopy = true;
  PolicyKind policy = PolicyKind::InRam;
  int toleratedFailures = 1;
  FailureDomain failureDomain = FailureDomain::Auto;
  int rowBlockSize = 1;
  int period = 0;
  ProtectedState protectedState = ProtectedState::Auto;
  StaticData staticData = StaticData::Auto;
  int localSolveIterations = 10000;
};

// What the settings meet when a solve starts or recovers.
struct Circumstances {
  PreconditionerKind preconditioner = PreconditionerKind::Identity;
  bool hasSystemCallback = false;
  bool survivesFailures = true;
  int ranks = 1;
  int domains = 1;
  int nodes = 1;
};

// Settings with no Auto left.
struct Plan {
  PolicyKind policy = PolicyKind::None;
  int copies = 0;  // in other failure domains
  int period = 0;
  ProtectedState protectedState = ProtectedState::Full;
  StaticData staticData = StaticData::Replicated;
  std::vector<std::string> warnings;
};

// Throws InvalidInput for settings that do not compose.
Plan settle(const Settings& settings, const Circumstances& circumstances);

}  // namespace ESR
