/* idlers COUNT: leaves that many processes that do nothing, each with a dozen descriptors. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int more = 9; more > 0; more--)
		open("/dev/null", O_RDONLY);
	for (int count = argc == 2 ? atoi(argv[1]) : 0; count > 0; count--) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (child == 0)
			pause();
	}
	return 0;
}
