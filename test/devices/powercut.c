/* Preloaded, it keeps a shadow of what would outlive a power failure, and cuts the power.
 *
 * The folder POWER_SHADOWS has a file for each inode: the cache lines of a pool that were flushed,
 * or what a file under POWER_DISK held at its last fsync(). Its file "events" has two words that
 * all processes share: how many flushes, writes and syncs there have been, and at which the power
 * fails. From then on each process dies at its next.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { line = 64, mostPools = 4096 };

static struct Pool {
  uintptr_t start;
  size_t size;
  int shadow;
} pools[mostPools];
static atomic_int poolCount;
static atomic_llong* events;

static int openShadow(const char* name, int flags) {
  char path[PATH_MAX];
  snprintf(path, sizeof(path), "%s/%s", getenv("POWER_SHADOWS"), name);
  return open(path, O_RDWR | O_CLOEXEC | flags, 0600);
}

static int openShadowOf(int file, int flags) {
  struct stat status;
  char name[64];
  fstat(file, &status);
  snprintf(name, sizeof(name), "%ju", (uintmax_t)status.st_ino);
  return openShadow(name, O_CREAT | flags);
}

static int pathHas(int file, const char* part) {
  char link[64];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  return part != NULL && readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, part) != NULL;
}

static void countEvent(void) {
  if (events == NULL)
    events = REAL(mmap)(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, openShadow("events", 0), 0);
  if (++events[0] >= events[1]) raise(SIGKILL);
}

void* mmap(void* hint, size_t size, int access, int flags, int file, off_t offset) {
  void* memory = REAL(mmap)(hint, size, access, flags, file, offset);
  if (memory != MAP_FAILED && file >= 0 && pathHas(file, ".pool")) {
    const int shadow = openShadowOf(file, pathHas(file, ".pool.part") ? O_TRUNC : 0);
    pools[poolCount++ % mostPools] = (struct Pool){(uintptr_t)memory, size, shadow};
  }
  return memory;
}

static void keepLines(const char* first, size_t size) {
  countEvent();
  const size_t before = (uintptr_t)first % line;
  for (int i = poolCount - 1; i >= 0; --i) {
    const struct Pool pool = pools[i % mostPools];
    const size_t offset = (uintptr_t)first - pool.start;
    if (offset >= pool.size) continue;
    REAL(pwrite)(pool.shadow, first - before, (before + size + line - 1) / line * line,
                 (off_t)(offset - before));
    return;
  }
}

void pmem_persist(const void* first, size_t size) {
  keepLines(first, size);
}

void* pmem_memcpy_persist(void* to, const void* from, size_t size) {
  keepLines(memcpy(to, from, size), size);
  return to;
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (pathHas(file, getenv("POWER_DISK"))) countEvent();
  return REAL(pwrite)(file, bytes, size, offset);
}

int fsync(int file) {
  struct stat status;
  fstat(file, &status);
  if (!S_ISREG(status.st_mode) || !pathHas(file, getenv("POWER_DISK"))) return 0;
  countEvent();
  char link[64];
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  const int source = open(link, O_RDONLY);
  const int shadow = openShadowOf(file, 0);
  flock(shadow, LOCK_EX);
  while (copy_file_range(source, NULL, shadow, NULL, 1U << 30U, 0) > 0) {
  }
  const int result = ftruncate(shadow, lseek(shadow, 0, SEEK_CUR));
  close(shadow);
  close(source);
  return result;
}
