/* Calls knock(0) ... knock(N - 1). */
#include <stdlib.h>

__attribute__((noinline)) void knock(long number)
{
	__asm__ volatile("" : : "r"(number) : "memory");
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 1;

	for (long number = 0; number < count; number++)
		knock(number);
	return 0;
}
