// SPDX-License-Identifier: GPL-2.0-only
/*
 * watched FAULTS TRIPS: takes that many first touches, and then makes that many round trips through
 * pipes to a child. It prints the nanoseconds in the touches, and its CPU time in them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGES 1000

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void touch(long faults)
{
	long page = getpagesize(), wall = 0, cpu = 0;
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (long done = 0; done < faults; done += PAGES) {
		wall -= now(CLOCK_MONOTONIC);
		cpu -= now(CLOCK_THREAD_CPUTIME_ID);
		for (long i = 0; i < PAGES; i++)
			((volatile char *)memory)[i * page] = 1;
		cpu += now(CLOCK_THREAD_CPUTIME_ID);
		wall += now(CLOCK_MONOTONIC);
		madvise(memory, PAGES * page, MADV_DONTNEED);
	}
	printf("touches %ld %ld\n", wall, cpu);
	fflush(stdout);
}

static int bounce(long trips)
{
	int there[2], back[2];
	char ball = 0;
	pid_t child;

	if (pipe(there) || pipe(back))
		return 1;
	child = fork();
	for (long i = 0; i < trips; i++) {
		if (child ? write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1 :
			    read(there[0], &ball, 1) != 1 || write(back[1], &ball, 1) != 1)
			return 1;
	}
	return child && wait(NULL) != child;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	touch(strtol(argv[1], NULL, 10));
	return bounce(strtol(argv[2], NULL, 10));
}
