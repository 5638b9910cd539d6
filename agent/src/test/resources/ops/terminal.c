// Runs a command as the foreground job of a new pty, and copies what it prints. SIGUSR1 types Ctrl-C.
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int master;

static void type_ctrl_c(int signal) {
    if (write(master, "\003", 1) != 1) _exit(1);
}

int main(int argc, char **argv) {
    pid_t job = forkpty(&master, NULL, NULL, NULL);
    if (job < 0) return 1;
    if (job == 0) {
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    signal(SIGUSR1, type_ctrl_c);
    fprintf(stderr, "job %d\n", job);

    char text[4096];
    for (ssize_t length; (length = read(master, text, sizeof text)) > 0;) {
        if (write(1, text, length) != length) return 1;
    }
    int status;
    return waitpid(job, &status, 0) == job && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
