/* A program in C: a counter that goes on from its last checkpoint. */
#include <esr_checkpoints.h>

int countInC(const char* directory, int steps) {
  struct esr_checkpoint_options options = esr_default_options(directory);
  struct esr_checkpoints* checkpoints = NULL;
  int count = 0;
  options.plain_files = 1;
  if (esr_open(MPI_COMM_WORLD, &options, &checkpoints) != ESR_OK)
    return esr_last_error()[0] != 0 ? -1 : -2;
  int status = esr_attach(checkpoints, "count", &count, sizeof(count));
  if (status == ESR_OK) status = esr_restore(checkpoints, "count", NULL, NULL);
  for (; status >= 0 && steps > 0; --steps) {
    ++count;
    status = esr_checkpoint(checkpoints, NULL);
  }
  esr_close(checkpoints);
  return status >= 0 ? count : -3;
}
