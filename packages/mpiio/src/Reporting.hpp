// Exceptions, as the error codes and the error handlers of MPI-IO.
#pragma once

#include <mpi.h>

namespace ESR::Cache {

// For a call that was passed on to MPI, which has then called the error handler itself.
void checkPassedOn(int errorCode);

// Inside a catch block. Prints the cause, since most programs ignore MPI-IO's codes, calls the
// file's error handler, and returns the code.
int reportError(MPI_File file);

}  // namespace ESR::Cache
