/* What MPICH declares of ULFM. */
#pragma once
#include <mpi.h>

#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103

int MPIX_Comm_revoke(MPI_Comm comm);
int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm* survivors);
int MPIX_Comm_agree(MPI_Comm comm, int* flag);
