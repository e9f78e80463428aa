/* What a rank has done since these were last cleared. */
#ifndef ESR_TEST_COUNTERS_H
#define ESR_TEST_COUNTERS_H

#ifdef __cplusplus
extern "C" {
#endif

struct Counts {
  long long messages; /* a collective is one */
  long long bytes;    /* of the buffers that MPI was given, to send or to receive */
  long long files;    /* opened, listed, synced, renamed or removed */
};
extern struct Counts counts;

/* The program's, which is called at each message. */
void sampleHeap(void);

#ifdef __cplusplus
}
#endif
#endif
