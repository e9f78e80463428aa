#include "OwnJob.hpp"

#include "comm/Communicators.hpp"
#include "comm/Ulfm.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {

OwnJob::OwnJob(const Teuchos::RCP<const Teuchos::Comm<int>>& comm)
    : parent(comm), job(rawComm(*comm)), carryover(job) {}

void OwnJob::keepOrReplace(std::unique_ptr<OwnJob>& own,
                           const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  MPI_Comm raw = rawComm(*comm);
  // Two recovery loops would each wait in an agreement for the ranks of the other.
  if (Communicators::insideAnyScope() && sizeOf(raw) > 1)
    throw InvalidInput("ESR: a solver that is used inside Context::run() needs setContext()");
  // The application may have freed the first communicator, and MPI given its handle to another.
  const bool fits = own && own->job.comm() == raw &&
                    (own->job.epoch() > 0 || own->parent == comm) && !Ulfm::isRevoked(raw);
  bool keep = false;
  {
    const ErrorHandlerScope errorsReturn(borrowComm(raw), MPI_ERRORS_RETURN);
    keep = Ulfm::agree(raw, fits).unanimous();
  }
  if (!keep) own = std::make_unique<OwnJob>(comm);
}

}  // namespace ESR::ESR_INSTANCE
