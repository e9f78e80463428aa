#include "solver/Start.hpp"

#include <set>

#include "comm/Collectives.hpp"
#include "comm/DerivedComms.hpp"
#include "comm/Warning.hpp"
#include "linalg/Digest.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

Teuchos::RCP<const Operator> buildOrReuse(const PreconditionerSource& source,
                                          const Teuchos::RCP<const CrsMatrix>& matrix, bool isCopy,
                                          MPI_Comm comm, Carryover::Listed& listed) {
  // Jacobi is built sooner than the matrix is hashed.
  if (source.isGiven() || source.listed.type.empty() || matrix.is_null() ||
      source.listed.type == PreconditionerSpec::jacobi().type) {
    listed = {};
    return source.build(matrix, comm);
  }
  const std::uint64_t digest = digestOf(*matrix);
  // Nobody can have changed the copy that an earlier solve made.
  const bool same = listed.matrix == matrix ||
                    (isCopy && listed.isCopy &&
                     rawComm(*listed.matrix->getComm()) == rawComm(*matrix->getComm()));
  if (!onAllRanks(comm, same && listed.digest == digest)) {
    listed = {};
    listed = {source.build(matrix, comm), matrix, digest, isCopy};
  }
  return listed.op;
}

// Nothing for what only Ifpack2 can build.
std::optional<Preconditioner> nativeJacobi(const PreconditionerSource& source,
                                           const Equations& equations, MPI_Comm comm) {
  const auto matrix = equations.matrix();
  if (!onAllRanks(comm, !matrix.is_null() && !source.isGiven() && source.listed.isJacobi()))
    return std::nullopt;
  return Preconditioner::jacobi(*matrix, comm);
}

}  // namespace

std::unique_ptr<SolveState> firstSolveState(const Job& job, const Request& given,
                                            Carryover::Listed& listed) {
  MPI_Comm comm = job.libraryComm();
  const Request request = withOperatorsToUse(given, comm);
  Equations equations = request.equations;
  const auto map = equations.op->getDomainMap();
  SolveHistory history;
  history.matrixFree = equations.matrix().is_null();
  history.matrixIsCopy = !history.matrixFree && given.equations.matrix().is_null();
  if (!history.matrixFree && !onAllRanks(comm, hasOneMap(*equations.matrix()))) {
    equations.op = redistribute(equations.matrix(), map);
  }

  history.settings = request.settings;
  history.settings.cycle.hasLeftPreconditioner =
      request.method->hasCycles && !request.preconditioner.left.is_null();
  history.settings.cycle.hasRightPreconditioner = !request.preconditioner.right.is_null();
  history.sparesKnowDirectory = request.sparesKnowDirectory;
  history.ranksStart = job.size();
  history.lossesAccountedFor = job.lost().size();
  const auto entries = history.matrixFree ? given.equations.matrix() : equations.matrix();
  std::optional<Preconditioner> native = nativeJacobi(request.preconditioner, equations, comm);
  Teuchos::RCP<const Operator> op;
  if (!native)
    op = buildOrReuse(request.preconditioner, entries, history.matrixIsCopy, comm, listed);
  history.preconditioner = request.preconditioner.recipeFor(op, *given.equations.op, comm);
  Preconditioner preconditioner = native ? *std::move(native) : Preconditioner::of(op, map, comm);
  preconditioner.rowData =
      request.preconditioner.geometryByRows(history.preconditioner, localRows(*map));
  auto solve = std::make_unique<SolveState>(job, request, std::move(history), equations,
                                            std::move(preconditioner));
  System& system = solve->system;
  solve->history.rowSpan = {map->getIndexBase(), map->getMinAllGlobalIndex(),
                            map->getMaxAllGlobalIndex(), sumOverRanks(comm, system.entries())};
  const bool mayRecover = job.survivesFailures() && job.size() + job.sparesAtLaunch() > 1 &&
                          system.plan.policy != PolicyKind::None;
  if (mayRecover && !request.settings.reenter && !system.matrix.is_null() &&
      system.preconditioner.kind == PreconditionerKind::General) {
    request.preconditioner.warnIfItWouldBeLost(solve->history.preconditioner, request.callbacks,
                                               job.sparesAtLaunch() > 0, comm);
  }

  setFirstState(request, *solve);
  if (usesPools(request.settings.policy) || system.plan.staticData == StaticData::Callback ||
      (system.matrix.is_null() && system.plan.policy != PolicyKind::None)) {
    solve->history.signature = solve->signature();
  }
  return solve;
}

OperatorCommunicators::OperatorCommunicators(const Job& job, const Request& request) {
  std::set<MPI_Comm> known{job.comm(), MPI_COMM_SELF, MPI_COMM_NULL};
  for (const auto& op : {request.preconditioner.left, request.preconditioner.right}) {
    if (op.is_null()) continue;
    auto comms = communicatorsOfLevels(*op);
    comms.push_back(op->getDomainMap()->getComm());
    for (const auto& comm : comms) {
      if (comm.is_null() || comm->getSize() == 1 || !known.insert(rawComm(*comm)).second) continue;
      // The operator may be rebuilt, and must not free a revoked communicator in mid-recovery.
      handlers_.emplace_back(comms_.emplace_back(sharedRawComm(comm)), MPI_ERRORS_RETURN);
      noteDerivedComm(job.comm(), comms_.back());
    }
  }
}

}  // namespace ESR::ESR_INSTANCE
