// SPDX-License-Identifier: GPL-2.0-only
/* Spends its CPU time in main > via > leaf > middle > inner, where only main and leaf are real. */
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))

static volatile long sum;
static volatile char table[0x10000] = { 1 };

INLINED void inner(void)
{
	for (int i = 0; i < 1000000; i++)
		sum += i;
}

INLINED void middle(void)
{
	inner();
	sum++;
}

static __attribute__((noinline)) void leaf(void)
{
	middle();
}

INLINED void via(void)
{
	leaf();
	sum++;
}

int main(int argc, char **argv)
{
	long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 60;

	table[0x8000] = 1;
	if (!fork())
		_exit(0);
	wait(NULL);
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		via();
	return 0;
}
