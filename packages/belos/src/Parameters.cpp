#include "belos/Parameters.hpp"

#include <BelosTypes.hpp>
#include <Teuchos_ScalarTraits.hpp>

namespace ESR::ESR_INSTANCE {
namespace {

// With all the right-hand sides in one block, Belos' "Full" scalings equal the plain ones.
ParameterReader::Choices<Scaling> scalingsOf(bool gmres) {
  ParameterReader::Choices<Scaling> scalings{
      {"Norm of Initial Residual", Scaling::InitialResidual},
      {"Norm of Preconditioned Initial Residual", Scaling::PreconditionedInitialResidual},
      {"Norm of RHS", Scaling::RightHandSide},
      {"Norm of Right-Hand Side", Scaling::RightHandSide},
      {"None", Scaling::None},
      {"Norm of Full Initial Residual", Scaling::InitialResidual},
      {"Norm of Full Preconditioned Initial Residual", Scaling::PreconditionedInitialResidual},
      {"Norm of Full Scaled Initial Residual", Scaling::InitialResidual},
      {"Norm of Full Scaled Preconditioned Initial Residual",
       Scaling::PreconditionedInitialResidual}};
  if (gmres) scalings.emplace_back("User Provided", Scaling::Given);
  return scalings;
}

void readGmres(ParameterReader& reader, Settings& settings) {
  CycleSettings& cycle = settings.cycle;
  reader.read("Num Blocks", cycle.length, 1,
              "The iterations in a cycle. Each keeps a vector for each right-hand side.");
  reader.read("Maximum Restarts", cycle.maximumRestarts, 0,
              "The solve ends after this many further cycles. A failure's restart does not count.");
  reader.read("Flexible Gmres", cycle.flexible,
              "Whether the right preconditioner may change from one application to the next. That "
              "keeps twice the vectors.");
  reader.read("Explicit Residual Test", cycle.asksForExplicitTest,
              "Whether the solve goes on until b - A x meets the tolerance too, as it always does "
              "with a left preconditioner. Otherwise it may end in a loss of accuracy.");
  reader.choose("Explicit Residual Scaling", cycle.explicitScaling, scalingsOf(true),
                "What the norm of b - A x is divided by in that test.");
  reader.read("User Defined Residual Scaling", settings.givenScale,
              std::numeric_limits<double>::min(), "The divisor where a scaling is User Provided.");
  Teuchos::ParameterList tests;
  reader.read("User Status Tests", tests, "Must be empty.");
  if (tests.numParams() > 0) reader.reject("User Status Tests", "is not supported");
  std::string combination = "SEQ";
  reader.read("User Status Tests Combo Type", combination, "Has no effect.");
  int unused = 0;
  reader.choose("Orthogonalization", unused,
                {{"ICGS", 0}, {"IMGS", 0}, {"DGKS", 0}, {"TSQR", 0}, {"Simple", 0}},
                "All give one scheme, which is as orthogonal as two passes of Gram-Schmidt.");
}

void readConvergence(ParameterReader& reader, const Teuchos::ParameterList& given,
                     const ParameterReader::Choices<Scaling>& scalings, Parameters& parameters) {
  Settings& settings = parameters.settings;
  Stopping& stopping = settings.stopping;
  reader.read("Convergence Tolerance", stopping.tolerance, 0,
              "The solve ends when each column's scaled residual norm is at most this.");
  // Belos gives it the type of the scalar's magnitude.
  parameters.described.set("Convergence Tolerance", static_cast<Real>(stopping.tolerance));
  reader.read("Maximum Iterations", stopping.maximumIterations, 0,
              "The solve ends at this iteration. Those repeated after a failure do not count.");
  reader.read("Assert Positive Definiteness", stopping.assertPositiveDefinite,
              "Whether a direction p with p'Ap <= 0 ends the solve with an exception.");

  reader.read("Estimate Condition Number", settings.estimateCondition,
              "Whether getConditionEstimate() gives that of the preconditioned matrix, from the "
              "first column.");

  const bool hasOldName = given.isParameter("Residual Scaling");
  const Scaling usual = settings.scaling;
  Scaling old = usual;
  if (hasOldName) {
    reader.choose("Residual Scaling", old, scalings,
                  "The old name of the next. It wins where a list has both, as in Belos.");
  }
  if (!given.isParameter("Implicit Residual Scaling")) settings.scaling = old;
  const char* doc = "What the residual norm is divided by.";
  reader.choose("Implicit Residual Scaling", settings.scaling, scalings, doc);
  if (!hasOldName || settings.scaling == old) return;
  if (settings.scaling != usual) {
    parameters.warnings.emplace_back(
        "no effect on the solve beside Residual Scaling, which wins: Implicit Residual Scaling");
  }
  settings.scaling = old;
  parameters.described.set("Implicit Residual Scaling",
                           parameters.described.get<std::string>("Residual Scaling"));
}

void readOutput(ParameterReader& reader, OutputSettings& output) {
  reader.readFlags<Belos::MsgType>(
      "Verbosity", output.verbosity,
      "What to print, as a sum of Belos::MsgType. StatusTestDetails gives the "
      "iterations, Warnings the recoveries, and FinalSummary the end.");
  reader.readFlags<Belos::OutputType>("Output Style", output.style,
                                      "Belos::General or Belos::Brief.");
  reader.read("Output Frequency", output.frequency, -1,
              "Iterations between lines under Belos::StatusTestDetails; -1 for none.");
  reader.readExactly("Output Stream", output.stream, "a Teuchos::RCP<std::ostream>",
                     "Where the lowest living rank prints; std::cout by default.");
  reader.read("Show Maximum Residual Norm Only", output.largestResidualOnly,
              "Whether an iteration prints one residual norm rather than each column's.");
  reader.read("Timer Label", output.label, "What the name of the solver's timer starts with.");
}

// Tuning for Belos' own kernels, accepted so that a list written for them can be kept.
void describeIgnored(Teuchos::ParameterList& described) {
  const std::string doc = "Accepted as Belos' solvers accept it, and has no effect.";
  for (const char* name : {"Block Size", "Deflation Quorum"}) described.set(name, 1, doc);
  for (const char* name : {"Adaptive Block Size", "Fold Convergence Detection Into Allreduce",
                           "Use Single Reduction"}) {
    described.set(name, false, doc);
  }
  if (!described.isParameter("Orthogonalization")) described.set("Orthogonalization", "ICGS", doc);
  described.set("Orthogonalization Constant", -1.0, doc);
  described.set("Residual Norm", "TwoNorm", doc);
}

bool namesAPreconditioner(const Teuchos::ParameterList& list) {
  const std::vector<std::string> types{"MueLu", "RELAXATION", "CHEBYSHEV", "RILUK",
                                       "ILUT",  "SCHWARZ",    "DIAGONAL"};
  return list.isType<std::string>("Type") &&
         std::any_of(types.begin(), types.end(), [&](const std::string& type) {
           return equalIgnoringCase(list.get<std::string>("Type"), type);
         });
}

// Whether an unknown name at the top level is one of ESR's, rather than another solver's or the
// application's.
bool isMeantForEsr(const std::string& name, const Teuchos::ParameterList& given,
                   const Teuchos::ParameterList& described) {
  // Any list may have these.
  if (isNearMiss(name, "Type") || isNearMiss(name, "Parameters"))
    return namesAPreconditioner(given);
  if (isNearMiss(name, "Maximum Iterations")) return false;
  for (const char* own : {"Resilience", "Preconditioner", "Private Matrix Copy"}) {
    if (isNearMiss(name, own)) return true;
  }
  if (homeOf(name, described)) return true;
  if (!given.isSublist(name)) return false;
  const std::vector<std::string> telling{"Tolerated Failures",     "Protected State", "Spare Ranks",
                                         "Continue After Failure", "NVRAM",           "Resilience"};
  return std::any_of(telling.begin(), telling.end(),
                     [&](const std::string& own) { return given.sublist(name).isParameter(own); });
}

void warnOfIdleNames(const Teuchos::ParameterList& given, Parameters& parameters) {
  const Teuchos::ParameterList& described = parameters.described;
  for (auto entry = given.begin(); entry != given.end(); ++entry) {
    const std::string& name = given.name(entry);
    // The second is GMRES', and no slip.
    if (described.isParameter(name) || name == "Explicit Residual Scaling") continue;
    for (auto known = described.begin(); known != described.end(); ++known) {
      if (!isNearMiss(name, described.name(known))) continue;
      parameters.warnings.push_back("no effect on the solve: \"" + name + "\". Did you mean \"" +
                                    described.name(known) + "\"?");
    }
  }
}

void warnOfIdleSublists(Parameters& parameters) {
  const Settings& settings = parameters.settings;
  const auto idle = [&](const char* text) {
    parameters.warnings.push_back(std::string("no effect on the solve ") + text);
  };
  if (parameters.preconditioner.type.empty() &&
      parameters.preconditioner.parameters.numParams() > 0)
    idle("without a Type: Preconditioner / Parameters");
  if (parameters.recoverySolver.isJacobi() &&
      settings.localSolveIterations == Settings().localSolveIterations)
    return;
  if (settings.policy == PolicyKind::None) {
    idle("under Policy = None: Recovery Solver");
  } else if (settings.protectedState == ProtectedState::Full ||
             (settings.protectedState == ProtectedState::Auto && settings.prefersFullState())) {
    idle("under Protected State = Full, while the copies cover what is lost: Recovery Solver");
  }
}

}  // namespace

Parameters readParameters(const Teuchos::ParameterList& given, const std::string& solver) {
  Parameters parameters;
  ParameterReader reader(given, parameters.described);
  const bool gmres = solver == "ESR GMRES";
  if (gmres) parameters.settings.scaling = Scaling::PreconditionedInitialResidual;
  if (solver == "ESR MINRES") {
    parameters.settings.stopping.tolerance = std::sqrt(Teuchos::ScalarTraits<Real>::eps());
    parameters.described.set("Num Blocks", -1, "Accepted as Belos accepts it, and has no effect.");
  }
  readConvergence(reader, given, scalingsOf(gmres), parameters);
  if (gmres) readGmres(reader, parameters.settings);
  readOutput(reader, parameters.output);
  reader.read("Private Matrix Copy", parameters.settings.privateMatrixCopy,
              "Whether the matrix may be copied to a form that multiplies faster, where that pays, "
              "and Ifpack2's Chebyshev be fused with that product.");
  if (solver == "ESR PCG") {
    reader.read(
        "Pipelined", parameters.settings.pipelined,
        "Whether reductions overlap a preconditioner that is not diagonal, and the product.");
  }
  describeIgnored(parameters.described);

  ParameterReader preconditioner =
      reader.sublist("Preconditioner", "Used when the problem has no preconditioner.");
  PreconditionerSpec& spec = parameters.preconditioner;
  readSpec(preconditioner, spec, "MueLu, or a name that Ifpack2::Factory knows");
  if (equalIgnoringCase(spec.type, "MueLu")) {
    if (!isDouble) preconditioner.reject("Type", "is MueLu, which ESR offers for double only");
    if (!hasMueLu()) preconditioner.reject("Type", "is MueLu, but ESR was built without MueLu");
    spec.type = "MueLu";
    parameters.geometry = takeGeometry(spec.parameters);
    parameters.settings.rowBlockSize = rowsPerNodeIn(spec.parameters);
  }
  readResilience(reader, parameters);
  rejectUnknown(given, parameters.described, [&](const std::string& name) {
    return !isMeantForEsr(name, given, parameters.described);
  });
  warnOfIdleNames(given, parameters);
  warnOfIdleSublists(parameters);
  return parameters;
}

void replaceGeometry(Teuchos::ParameterList& given, const Geometry& geometry) {
  Teuchos::ParameterList* list = &given;
  for (const char* name : {"Preconditioner", "Parameters", "user data"}) {
    if (!list->isSublist(name) && geometry.coordinates.is_null() && geometry.nullSpace.is_null())
      return;
    list = &list->sublist(name);
  }
  list->set("Coordinates", geometry.coordinates).set("Nullspace", geometry.nullSpace);
}

Teuchos::RCP<const Teuchos::ParameterList> validParameters(const std::string& name) {
  Teuchos::ParameterList withOldName;
  withOldName.setEntry("Residual Scaling",
                       readParameters({}, name).described.getEntry("Implicit Residual Scaling"));
  return Teuchos::rcp(
      new Teuchos::ParameterList(readParameters(withOldName, name).described.setName(name)));
}

}  // namespace ESR::ESR_INSTANCE
