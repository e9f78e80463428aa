/* Written against ESR 0.1.0. Never edit this file. */
#ifndef RELEASED_CHECK_H
#define RELEASED_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

/* A check that fails is noted and the rank goes on, so that it leaves no other waiting. */
void noteCheck(int holds, const char* text, const char* file, int line);
#define CHECK(...) noteCheck(!!(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

int worldRank(void);
int worldSize(void);

void useCheckpointsFromC(const char* directory, int plain);
void writeCheckpointsFromC(const char* directory, int plain);
void readCheckpointsFromC(const char* directory, int plain);

#ifdef __cplusplus
}
#endif
#endif
