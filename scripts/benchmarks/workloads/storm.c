// SPDX-License-Identifier: GPL-2.0-only
/* storm FAULTS WORK: first touches, with WORK idle turns between. Prints the seconds they took. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGES 1000

static __attribute__((noinline)) void touch(volatile char *page, long work)
{
	*page = 1;
	for (long i = 0; i < work; i++)
		__asm__ volatile("");
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	long page = getpagesize(), faults, work;
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	double start = now();

	if (argc != 3 || memory == MAP_FAILED)
		return 2;
	faults = strtol(argv[1], NULL, 10);
	work = strtol(argv[2], NULL, 10);
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (long i = 0; i < faults; i++) {
		if (i % PAGES == 0)
			madvise(memory, PAGES * page, MADV_DONTNEED);
		touch(memory + i % PAGES * page, work);
	}
	printf("%f\n", now() - start);
	return 0;
}
