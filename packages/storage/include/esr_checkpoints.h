/* ESR::Checkpoints for C. ESR_Checkpoints.hpp says what each call does, and which are collective.
 */
#ifndef ESR_CHECKPOINTS_H
#define ESR_CHECKPOINTS_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What every call returns. esr_last_error() has the words for the negative ones. */
enum { ESR_OK = 0, ESR_NOT_SAVED = 1, ESR_ERROR = -1, ESR_PROCESS_FAILURE = -2 };
enum { ESR_PRE_COPY_NONE, ESR_PRE_COPY_AT_ONCE, ESR_PRE_COPY_DELAYED, ESR_PRE_COPY_PREDICTED };

struct esr_checkpoints;

struct esr_checkpoint_options {
  const char* directory;
  const char* run_name;
  int plain_files;
  int pre_copy;
  int buddies;
  int buddy_period;
  double bytes_per_second;
  int page_protection;
};

struct esr_checkpoint_options esr_default_options(const char* directory);
/* Of this thread. */
const char* esr_last_error(void);

int esr_open(MPI_Comm comm, const struct esr_checkpoint_options* options,
             struct esr_checkpoints** opened);
void esr_close(struct esr_checkpoints* checkpoints);

int esr_allocate(struct esr_checkpoints* checkpoints, const char* name, size_t size, void** memory);
int esr_attach(struct esr_checkpoints* checkpoints, const char* name, void* memory, size_t size);
int esr_resize(struct esr_checkpoints* checkpoints, const char* name, size_t size, void** memory);
int esr_remove(struct esr_checkpoints* checkpoints, const char* name);
int esr_written(struct esr_checkpoints* checkpoints, const char* name);
int esr_will_write(struct esr_checkpoints* checkpoints, const char* name);
int esr_poll(struct esr_checkpoints* checkpoints);
/* A null name stands for all chunks. */
int esr_checkpoint(struct esr_checkpoints* checkpoints, const char* name);
/* `memory` and `size` may be null. */
int esr_restore(struct esr_checkpoints* checkpoints, const char* name, void** memory, size_t* size);
int esr_discard(struct esr_checkpoints* checkpoints);

#ifdef __cplusplus
}
#endif
#endif
