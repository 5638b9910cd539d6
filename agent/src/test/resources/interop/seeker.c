/* seeker N [stall]: main -> outer -> hot(i, 7) -> lseek(-1, i), for i from 0 to N - 1.
 * With "stall" its parent, a recorder, is stopped meanwhile, so that a small ring overflows. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noipa)) int hot(int a, int b) {
  lseek(-1, a, SEEK_SET);
  return a + b;
}

__attribute__((noipa)) int outer(int i) { return hot(i, 7) + 1; }

static int stopped(pid_t pid) {
  char path[64], line[512] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  FILE *stat = fopen(path, "r");
  if (!stat || !fgets(line, sizeof line, stat)) exit(1);
  fclose(stat);
  return strstr(line, ") T ") != NULL;
}

int main(int argc, char **argv) {
  int stall = argc > 2;
  if (stall) kill(getppid(), SIGSTOP);
  while (stall && !stopped(getppid())) usleep(1000);
  for (int i = 0; i < atoi(argv[1]); i++) outer(i);
  if (stall) kill(getppid(), SIGCONT);
  return 0;
}
