// Appends to a file who sent each SIGINT, until another signal ends it. A second argument gives it its own group.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (argc > 2) setpgid(0, 0);

    FILE *log = fopen(argv[1], "a");
    setlinebuf(log);
    fputs("up\n", log);
    for (siginfo_t info; sigwaitinfo(&awaited, &info) == SIGINT;) {
        fputs(info.si_code == SI_KERNEL ? "keyboard\n" : info.si_pid == getppid() ? "parent\n" : "other\n", log);
    }
    return 0;
}
