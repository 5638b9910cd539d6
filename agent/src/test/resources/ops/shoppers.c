/*
 * shoppers ROUNDS: two processes, named alice and bob, call buy(). In each round alice buys item 1 three times through
 * morning() and item 2 once through evening(); bob buys item 2 twice through evening(). Each prints its name and pid.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noipa)) int buy(int item, const char *label)
{
	sink += label[0];
	return -item;
}

__attribute__((noipa)) void morning(void)
{
	sink += buy(1, "tea\033[2J\n\"");
}

__attribute__((noipa)) void evening(void)
{
	sink += buy(2, "milk");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	pid_t child = fork();
	const char *name = child ? "alice" : "bob";
	prctl(PR_SET_NAME, name);
	printf("%s %d\n", name, getpid());
	for (long round = atol(argv[1]); round > 0; round--) {
		for (int i = 0; child && i < 3; i++)
			morning();
		for (int i = 0; i < (child ? 1 : 2); i++)
			evening();
	}
	return child && waitpid(child, NULL, 0) != child;
}
