/*
 * The benchmark's traced program: workload syscall|lseek|call|usdt COUNT CPU REPORT [wait]
 * Pins itself, fires COUNT events, and writes its loop's wall time and its own CPU time, in ns, to REPORT.
 * With "wait", it says when it is ready and when it has fired, and each time waits for SIGUSR1.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

/* Its first instruction is one that a uprobe has to single-step. */
__attribute__((noipa)) long hot(long a, long b) {
  sink = a;
  return a + b + sink;
}

/* It starts with push %rbp, which the kernel emulates, so a hit takes one trap and not two. */
__attribute__((noipa)) long framed(long a, long b) { return hot(a, b) + 1; }

__attribute__((noipa)) static long middle(long i) { return framed(i, 7) + 1; }
__attribute__((noipa)) static long outer(long i) { return middle(i) + 1; }

static long nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void await_signal(const char *state) {
  sigset_t wanted;
  int received;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  sigprocmask(SIG_BLOCK, &wanted, NULL);
  fprintf(stderr, "%s\n", state);
  sigwait(&wanted, &received);
}

int main(int argc, char **argv) {
  if (argc != 5 && argc != 6) return 2;
  long count = atol(argv[2]);
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(atoi(argv[3]), &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) return 1;

  if (argc == 6) await_signal("ready");
  long start = nanos(CLOCK_MONOTONIC);
  if (strcmp(argv[1], "syscall") == 0) {
    for (long i = 0; i < count; i++) syscall(SYS_getppid);
  } else if (strcmp(argv[1], "lseek") == 0) {
    for (long i = 0; i < count; i++) syscall(SYS_lseek, -1, i * 4096, SEEK_SET);
  } else if (strcmp(argv[1], "call") == 0) {
    for (long i = 0; i < count; i++) sink = outer(i);
  } else {
    for (long i = 0; i < count; i++) DTRACE_PROBE1(bench, tick, i);
  }
  long wall = nanos(CLOCK_MONOTONIC) - start;
  if (argc == 6) await_signal("fired");

  FILE *report = fopen(argv[4], "w");
  if (!report) return 1;
  fprintf(report, "%ld %ld\n", wall, nanos(CLOCK_PROCESS_CPUTIME_ID));
  return fclose(report) != 0;
}
