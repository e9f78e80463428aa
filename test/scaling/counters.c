/* Stands before MPI and the C library, for ESR and Trilinos alike. */
#undef _FORTIFY_SOURCE /* which would define open() */
#include "counters.h"

#include <dlfcn.h>
#include <mpi.h>

/* NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses,
 * readability-inconsistent-declaration-parameter-name) */
struct Counts counts;

static void count(long long items, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  ++counts.messages;
  counts.bytes += items * size;
  sampleHeap();
}

static long long timesRanks(int items, MPI_Comm comm) {
  int ranks = 0;
  PMPI_Comm_size(comm, &ranks);
  return (long long)items * ranks;
}

static long long atRoot(int items, int root, MPI_Comm comm) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  return rank == root ? timesRanks(items, comm) : items;
}

#define COUNTED(name, items, parameters, arguments) \
  int MPI_##name parameters {                       \
    count(items, t);                                \
    return PMPI_##name arguments;                   \
  }
typedef const void* In;
typedef void* Out;
typedef MPI_Datatype Type;
typedef MPI_Comm Comm;

COUNTED(Send, n, (In a, int n, Type t, int r, int g, Comm c), (a, n, t, r, g, c))
COUNTED(Isend, n, (In a, int n, Type t, int r, int g, Comm c, MPI_Request* q),
        (a, n, t, r, g, c, q))
COUNTED(Recv, n, (Out b, int n, Type t, int r, int g, Comm c, MPI_Status* s), (b, n, t, r, g, c, s))
COUNTED(Irecv, n, (Out b, int n, Type t, int r, int g, Comm c, MPI_Request* q),
        (b, n, t, r, g, c, q))
COUNTED(Bcast, n, (Out b, int n, Type t, int r, Comm c), (b, n, t, r, c))
COUNTED(Reduce, n, (In a, Out b, int n, Type t, MPI_Op o, int r, Comm c), (a, b, n, t, o, r, c))
COUNTED(Allreduce, n, (In a, Out b, int n, Type t, MPI_Op o, Comm c), (a, b, n, t, o, c))
COUNTED(Iallreduce, n, (In a, Out b, int n, Type t, MPI_Op o, Comm c, MPI_Request* q),
        (a, b, n, t, o, c, q))
COUNTED(Scan, n, (In a, Out b, int n, Type t, MPI_Op o, Comm c), (a, b, n, t, o, c))
COUNTED(Reduce_scatter_block, timesRanks(n, c), (In a, Out b, int n, Type t, MPI_Op o, Comm c),
        (a, b, n, t, o, c))
COUNTED(Allgather, timesRanks(n, c), (In a, int m, Type u, Out b, int n, Type t, Comm c),
        (a, m, u, b, n, t, c))
COUNTED(Alltoall, timesRanks(n, c), (In a, int m, Type u, Out b, int n, Type t, Comm c),
        (a, m, u, b, n, t, c))
COUNTED(Gather, atRoot(n, r, c), (In a, int n, Type t, Out b, int m, Type u, int r, Comm c),
        (a, n, t, b, m, u, r, c))
COUNTED(Scatter, atRoot(n, r, c), (In a, int m, Type u, Out b, int n, Type t, int r, Comm c),
        (a, m, u, b, n, t, r, c))

/* Without their headers, so that open() can have its mode as a plain argument. */
#define FILE_CALL(name, parameters, arguments)              \
  int name parameters {                                     \
    int(*next) parameters = dlsym(RTLD_NEXT, #name);        \
    __atomic_add_fetch(&counts.files, 1, __ATOMIC_RELAXED); \
    return next arguments;                                  \
  }
typedef const char* Path;

FILE_CALL(open, (Path p, int flags, unsigned mode), (p, flags, mode))
FILE_CALL(openat, (int at, Path p, int flags, unsigned mode), (at, p, flags, mode))
FILE_CALL(fsync, (int file), (file))
FILE_CALL(fdatasync, (int file), (file))
FILE_CALL(renameat2, (int a, Path p, int b, Path q, unsigned flags), (a, p, b, q, flags))
FILE_CALL(remove, (Path p), (p))
FILE_CALL(unlink, (Path p), (p))
/* NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses,
 * readability-inconsistent-declaration-parameter-name) */
