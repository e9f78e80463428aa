#include "System.hpp"

#include "Warning.hpp"
#include "comm/src/Collectives.hpp"
#include "comm/src/Roster.hpp"
#include "store/src/Homes.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

Circumstances circumstancesOf(const Job& job, const std::vector<int>& domains,
                              PreconditionerKind preconditioner, bool hasSystemCallback) {
  Circumstances circumstances;
  circumstances.preconditioner = preconditioner;
  circumstances.hasSystemCallback = onAllRanks(job.libraryComm(), hasSystemCallback);
  circumstances.survivesFailures = job.survivesFailures();
  circumstances.ranks = job.size();
  circumstances.domains = countDomains(domains);
  circumstances.nodes = job.nodes();
  circumstances.spares = job.sparesAtLaunch();
  circumstances.storageRanks = job.serversAtLaunch();
  return circumstances;
}

}  // namespace

System::System(const Job& job, const Settings& settings, const LinearSystem& equations,
               Preconditioner preconditioning, bool hasSystemCallback)
    : comm(job.libraryComm()),
      rank(job.rank()),
      map(equations.matrix->getRowMap()),
      matrix(equations.matrix),
      b(localRows(*map), static_cast<int>(equations.rhs->getNumVectors())),
      preconditioner(std::move(preconditioning)),
      layout{job.members(), Homes::ofSizes(gatherOnAll<BlockId>(comm, localRows(*map))).starts},
      domains(job.domains(settings.failureDomain, settings.toleratedFailures)),
      plan(settle(settings, circumstancesOf(job, domains, preconditioner.kind, hasSystemCallback))),
      product(std::make_shared<RedundancyMap>(matrix, domains, plan.copies, borrowComm(comm))),
      iteration(product, preconditioner, map, comm, width()) {
  if (settings.privateMatrixCopy) product.allowPrivateCopy();
  copyIn(*equations.rhs, *b);
  for (const std::string& warning : plan.warnings) warnOnce(rank == 0, warning);
}

}  // namespace ESR
