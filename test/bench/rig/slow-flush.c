// Preloaded into PostgreSQL and Redis. A flush then lasts at least as many nanoseconds as the file
// FLUSH_FILE says, which the benchmark may rewrite while they run.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int32_t *least_ns;

__attribute__((constructor)) static void map_setting(void) {
  int file = open(getenv("FLUSH_FILE"), O_RDONLY);
  least_ns = mmap(NULL, sizeof *least_ns, PROT_READ, MAP_SHARED, file, 0);
  if (least_ns == MAP_FAILED) abort();
  close(file);
}

static int flush(long call, int file) {
  if (*least_ns == 0) return syscall(call, file);
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  end.tv_nsec += *least_ns;
  end.tv_sec += end.tv_nsec / 1000000000;
  end.tv_nsec %= 1000000000;
  int result = syscall(call, file);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {}
  return result;
}

int fsync(int file) { return flush(SYS_fsync, file); }
int fdatasync(int file) { return flush(SYS_fdatasync, file); }
