/* calls FUNCTION COUNT: calls first, second or nap (which takes at least 3 ms) that often. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void first(long value)
{
	sink += value;
}

__attribute__((noinline)) void second(long value)
{
	sink -= value;
}

__attribute__((noinline)) void nap(long value)
{
	usleep(3000);
	sink = value;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	void (*function)(long) = !strcmp(argv[1], "first") ? first : !strcmp(argv[1], "second") ? second : nap;
	for (long i = 0, count = atol(argv[2]); i < count; i++)
		function(i);
	return 0;
}
