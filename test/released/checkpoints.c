/* Written against ESR 0.1.0. Never edit this file. */
#include <esr_checkpoints.h>
#include <string.h>

#include "check.h"

enum { length = 50 };

static double valueAt(int step, int index) {
  return 1000.0 * worldRank() + 100.0 * step + index / 8.0;
}

static struct esr_checkpoints* openIn(const char* directory, int plain) {
  struct esr_checkpoints* checkpoints = NULL;
  struct esr_checkpoint_options options = esr_default_options(directory);
  CHECK(options.directory == directory && strcmp(options.run_name, "default") == 0);
  CHECK(options.plain_files == 0 && options.pre_copy == ESR_PRE_COPY_PREDICTED);
  CHECK(options.buddies == 0 && options.buddy_period == 1);
  CHECK(options.bytes_per_second == 0 && options.page_protection == 0);
  options.run_name = "from C";
  options.plain_files = plain;
  options.pre_copy = ESR_PRE_COPY_AT_ONCE;
  options.buddies = 1;
  CHECK(esr_open(MPI_COMM_WORLD, &options, &checkpoints) == ESR_OK);
  return checkpoints;
}

void writeCheckpointsFromC(const char* directory, int plain) {
  struct esr_checkpoints* checkpoints = openIn(directory, plain);
  void* memory = NULL;
  int step = 0;
  CHECK(esr_allocate(checkpoints, "field", 8, &memory) == ESR_OK);
  CHECK(esr_resize(checkpoints, "field", length * sizeof(double), &memory) == ESR_OK);
  CHECK(esr_attach(checkpoints, "step", &step, sizeof(step)) == ESR_OK);
  while (step < 3) {
    ++step;
    CHECK(esr_will_write(checkpoints, "field") == ESR_OK);
    for (int i = 0; i < length; ++i) ((double*)memory)[i] = valueAt(step, i);
    CHECK(esr_written(checkpoints, "field") == ESR_OK);
    CHECK(esr_poll(checkpoints) == ESR_OK);
    CHECK(esr_checkpoint(checkpoints, NULL) == ESR_OK);
  }
  esr_close(checkpoints);
}

void readCheckpointsFromC(const char* directory, int plain) {
  struct esr_checkpoints* checkpoints = openIn(directory, plain);
  void* memory = NULL;
  size_t size = 0;
  int step = 0;
  CHECK(esr_attach(checkpoints, "step", &step, sizeof(step)) == ESR_OK);
  CHECK(esr_restore(checkpoints, "step", NULL, NULL) == ESR_OK && step == 3);
  CHECK(esr_restore(checkpoints, "field", &memory, &size) == ESR_OK);
  CHECK(size == length * sizeof(double));
  for (int i = 0; i < (int)(size / sizeof(double)); ++i) {
    CHECK(((double*)memory)[i] == valueAt(3, i));
  }
  CHECK(esr_restore(checkpoints, "other", NULL, NULL) == ESR_NOT_SAVED);
  CHECK(esr_checkpoint(checkpoints, "step") == ESR_OK);
  CHECK(esr_remove(checkpoints, "step") == ESR_OK);
  CHECK(esr_written(checkpoints, "step") == ESR_ERROR && strlen(esr_last_error()) > 0);
  CHECK(esr_discard(checkpoints) == ESR_OK);
  esr_close(checkpoints);
}

void useCheckpointsFromC(const char* directory, int plain) {
  const int statuses[] = {ESR_PROCESS_FAILURE, ESR_ERROR, ESR_OK, ESR_NOT_SAVED};
  const int preCopies[] = {ESR_PRE_COPY_NONE, ESR_PRE_COPY_AT_ONCE, ESR_PRE_COPY_DELAYED,
                           ESR_PRE_COPY_PREDICTED};
  for (int i = 0; i < 4; ++i) CHECK(statuses[i] == i - 2 && preCopies[i] == i);
  writeCheckpointsFromC(directory, plain);
  MPI_Barrier(MPI_COMM_WORLD);
  readCheckpointsFromC(directory, plain);
}
