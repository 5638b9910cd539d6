/*
 * Calls into libshared through two frames, once itself and once in a forked child.
 * With an argument, it first prints "ready" and waits for a line.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

long shared_add(long a, long b);

__attribute__((noipa)) static long middle(long a) { return shared_add(a, 2) + 1; }

__attribute__((noipa)) long outer(long a) { return middle(a) + 1; }

int main(int argc, char **argv) {
    if (argc > 1) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    pid_t child = fork();
    long sum = outer(child == 0 ? 50 : 40);
    wait(NULL);
    return sum < 0;
}
