// Opening, closing and deleting a file, with the caches that this job or an earlier one has of it.
#pragma once

#include <mpi.h>

namespace ESR::Cache {

// These return MPI's error codes.
int openFile(MPI_Comm parent, const char* name, int mode, MPI_Info info, MPI_File* file);
int closeFile(MPI_File* file);
int deleteFile(const char* name, MPI_Info info);

}  // namespace ESR::Cache
