/* idlers COUNT: forks that many processes with a dozen descriptors each, prints a line, and waits. They end with it. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int more = 9; more > 0; more--)
		open("/dev/null", O_RDONLY);
	for (int count = argc == 2 ? atoi(argv[1]) : 0; count > 0; count--) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (child == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			return pause();
		}
	}
	puts("forked");
	fflush(stdout);
	return pause();
}
