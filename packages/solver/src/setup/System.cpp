#include "solver/System.hpp"

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "linalg/Views.hpp"
#include "preconditioners/FusedChebyshev.hpp"
#include "storage/BlockPartition.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

Circumstances circumstancesOf(const Job& job, const System& system, const Callbacks& callbacks) {
  Circumstances circumstances;
  circumstances.preconditioner = system.preconditioner.kind;
  circumstances.methodHasPartialStates = !system.method.partialStates.empty();
  circumstances.methodHasCycles = system.method.hasCycles;
  circumstances.matrixFree = system.matrix.is_null();
  circumstances.hasSystemCallback =
      onAllRanks(system.comm, circumstances.matrixFree ? callbacks.matrixFree != nullptr
                                                       : callbacks.system != nullptr);
  circumstances.survivesFailures = job.survivesFailures();
  circumstances.ranks = job.size();
  circumstances.domains = countDomains(system.domains);
  circumstances.nodes = job.nodes();
  circumstances.spares = job.sparesAtLaunch();
  circumstances.storageRanks = job.serversAtLaunch();
  return circumstances;
}

// The preconditioner may use it too.
std::unique_ptr<Product> productFor(System& system, const Settings& settings) {
  if (system.matrix.is_null()) return std::make_unique<OperatorProduct>(system.op);
  auto product = std::make_unique<MatrixProduct>(std::make_shared<RedundancyMap>(
      system.matrix, system.domains, system.plan.copies, borrowComm(system.comm)));
  if (settings.privateMatrixCopy) {
    product->allowPrivateCopy(system.method.needsSymmetry ? Kernels::Symmetry::Promised
                                                          : Kernels::Symmetry::Unknown);
    system.preconditioner.fused = FusedChebyshev::inPlaceOf(system.preconditioner.op, *product);
  }
  return product;
}

}  // namespace

System::System(const Job& job, const Method& chosen, const Settings& settings,
               const Equations& equations, Preconditioner preconditioning,
               const Callbacks& callbacks)
    : method(chosen),
      comm(job.libraryComm()),
      rank(job.rank()),
      map(equations.op->getDomainMap()),
      op(equations.op),
      matrix(equations.matrix()),
      b(localRows(*map), static_cast<int>(equations.rhs->getNumVectors())),
      preconditioner(std::move(preconditioning)),
      layout{job.members(),
             BlockPartition::ofSizes(gatherOnAll<BlockId>(comm, localRows(*map))).starts},
      domains(job.domains(settings.failureDomain, settings.toleratedFailures)),
      plan(settle(settings, circumstancesOf(job, *this, callbacks))),
      ownedProduct(productFor(*this, settings)),
      product(*ownedProduct),
      iteration(method.makeIteration(
          {product, preconditioner, map, comm, width(), &b, settings.cycle, settings.pipelined})) {
  copyIn(*equations.rhs, *b);
  for (const std::string& warning : plan.warnings) warnOnce(rank == 0, warning);
}

}  // namespace ESR::ESR_INSTANCE
