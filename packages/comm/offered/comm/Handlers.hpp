// The error handlers that stand in for the application's own.
//
// An application that left errors fatal does not look at return codes, so an error must reach it as
// an exception. One that chose anything else does look, and so does the work of a bare Job::run().
#pragma once

#include <mpi.h>

namespace ESR::Handlers {

// Tells the current Job of a failure, and returns.
MPI_Errhandler returning();
// The same, but throws.
MPI_Errhandler throwing();
bool tellsTheJob(MPI_Errhandler handler);
bool isFatal(MPI_Errhandler handler);

// What takes the place of `chosen` inside run(), on a revoked communicator, and on its successor.
MPI_Errhandler insideRun(MPI_Errhandler chosen);
MPI_Errhandler afterRevocation(MPI_Errhandler chosen);
MPI_Errhandler forSuccessor(MPI_Errhandler chosen);

// Job::run() promises its work the error code of a failure, and throws only once that has been
// ignored. While this lives, the first failure throws too.
class ThrowAtOnce {
 public:
  ThrowAtOnce();
  ~ThrowAtOnce();
  ThrowAtOnce(const ThrowAtOnce&) = delete;
  ThrowAtOnce& operator=(const ThrowAtOnce&) = delete;
};

// A reference to the handler that a communicator has now.
class Held {
 public:
  explicit Held(MPI_Comm comm);
  ~Held();
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;

  MPI_Errhandler operator*() const { return handler_; }

 private:
  MPI_Errhandler handler_ = MPI_ERRHANDLER_NULL;
};

}  // namespace ESR::Handlers
