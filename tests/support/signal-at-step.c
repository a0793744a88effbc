// Preloaded into a program, this sends it the signal SIGNAL just before its STEP-th change to the file system.
// STEP may also be the name of a file: then the signal comes just before the first rename that puts that file in place.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void step(void) {
  static int steps;
  if (__atomic_add_fetch(&steps, 1, __ATOMIC_SEQ_CST) != atoi(getenv("STEP"))) return;
  raise(atoi(getenv("SIGNAL")));
}

#define COUNT(name, parameters, arguments) \
  int name parameters { \
    step(); \
    return ((int(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
  }

COUNT(mkdir, (const char *path, mode_t mode), (path, mode))
COUNT(rmdir, (const char *path), (path))
COUNT(unlink, (const char *path), (path))
COUNT(unlinkat, (int dir, const char *path, int flags), (dir, path, flags))
COUNT(linkat, (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags))

int rename(const char *from, const char *to) {
  step();
  static int times;
  if (strcmp(basename(to), getenv("STEP")) == 0 && times++ == 0) raise(atoi(getenv("SIGNAL")));
  return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
  struct stat file;
  if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)) step();
  return ((ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write"))(descriptor, bytes, count);
}
