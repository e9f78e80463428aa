#include "Settings.hpp"

#include <algorithm>

namespace ESR {
namespace {

constexpr int defaultPeriod = 20;

void rejectConflicts(const Settings& settings, const Circumstances& circumstances) {
  if (settings.protectedState == ProtectedState::Directions &&
      circumstances.preconditioner == PreconditionerKind::General) {
    throw InvalidInput(
        "ESR: Protected State = Directions needs a preconditioner that is diagonal or given as a "
        "matrix. Use Direction and Residual, or Auto");
  }
  if (settings.staticData == StaticData::Callback && !circumstances.hasSystemCallback) {
    throw InvalidInput("ESR: Static Data = Callback needs Callbacks::system; see setCallbacks()");
  }
}

std::string whyUnprotected(const Settings& settings, const Circumstances& circumstances) {
  if (!circumstances.survivesFailures) {
    return "this job cannot recover from a failure, because MPI runs without fault tolerance. "
           "Launch it with esr-run, on an MPI that has ULFM";
  }
  if (circumstances.ranks == 1) return "a job on one rank cannot recover from a failure";
  if (settings.toleratedFailures == 0) {
    return "with Tolerated Failures = 0 this job cannot recover from a failure";
  }
  return {};
}

}  // namespace

Plan settle(const Settings& settings, const Circumstances& circumstances) {
  Plan plan;
  if (settings.policy == PolicyKind::None) return plan;
  rejectConflicts(settings, circumstances);
  if (const std::string why = whyUnprotected(settings, circumstances); !why.empty()) {
    plan.warnings.push_back(why);
    return plan;
  }

  plan.policy = settings.policy;
  plan.period = settings.period == 0 ? defaultPeriod : settings.period;
  plan.staticData =
      settings.staticData == StaticData::Auto ? StaticData::Replicated : settings.staticData;
  plan.protectedState = settings.protectedState;
  if (plan.protectedState == ProtectedState::Auto) {
    plan.protectedState = circumstances.preconditioner == PreconditionerKind::General
                              ? ProtectedState::DirectionAndResidual
                              : ProtectedState::Directions;
  }
  plan.copies = std::min(settings.toleratedFailures, circumstances.domains - 1);
  if (plan.copies < settings.toleratedFailures) {
    plan.warnings.push_back("Tolerated Failures is " + std::to_string(settings.toleratedFailures) +
                            ", but " + std::to_string(circumstances.domains) +
                            " failure domains can tolerate only " + std::to_string(plan.copies));
  }
  if (settings.failureDomain == FailureDomain::Node && circumstances.nodes == 1) {
    plan.warnings.emplace_back(
        "Failure Domain is Node, but all ranks share one node. The copies protect against the loss "
        "of ranks only");
  }
  return plan;
}

}  // namespace ESR
