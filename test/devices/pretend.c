/* Preloaded, it makes the file system look like one that this machine lacks.
 *
 *   PRETEND_DAX=1          MAP_SYNC is granted
 *   PRETEND_FLOCK_ERROR=N  flock() fails with this errno
 *   PRETEND_FS_TYPE=N      fstatfs() gives this type
 *
 * Each msync() prints a line.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static long setting(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? strtol(text, NULL, 0) : 0;
}

static int granted(int flags) {
  const int pretend = (flags & MAP_SYNC) != 0 && setting("PRETEND_DAX") != 0;
  return pretend ? (flags & ~(MAP_SYNC | MAP_TYPE)) | MAP_SHARED : flags;
}

void* mmap(void* hint, size_t size, int access, int flags, int file, off_t offset) {
  return REAL(mmap)(hint, size, access, granted(flags), file, offset);
}

void* mmap64(void* hint, size_t size, int access, int flags, int file, off64_t offset) {
  return REAL(mmap64)(hint, size, access, granted(flags), file, offset);
}

int msync(void* start, size_t size, int flags) {
  fputs("pretend: msync\n", stderr);
  return REAL(msync)(start, size, flags);
}

int flock(int file, int operation) {
  if (setting("PRETEND_FLOCK_ERROR") == 0) return REAL(flock)(file, operation);
  errno = (int)setting("PRETEND_FLOCK_ERROR");
  return -1;
}

int fstatfs(int file, struct statfs* system) {
  const int result = REAL(fstatfs)(file, system);
  if (setting("PRETEND_FS_TYPE") != 0) system->f_type = setting("PRETEND_FS_TYPE");
  return result;
}
