// SPDX-License-Identifier: GPL-2.0-only
/* timed COMMAND...: runs the command, and prints the nanoseconds that it took. */
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

int main(int argc, char **argv)
{
	struct timespec start, end;
	int status;
	pid_t child;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) ||
	    waitpid(child, &status, 0) != child || status)
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("timed %ld\n",
	       (end.tv_sec - start.tv_sec) * 1000000000L + end.tv_nsec - start.tv_nsec);
	return 0;
}
