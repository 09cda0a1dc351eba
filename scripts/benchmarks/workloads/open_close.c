// SPDX-License-Identifier: GPL-2.0-only
/*
 * open_close [COMMAND...]: opens one event and closes it. In between it runs the command, and prints
 * the seconds that took.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void time_command(char **command)
{
	struct timespec start, end;
	int status;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (!fork()) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s failed", command[0]);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n",
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	if (argc > 1)
		time_command(argv + 1);
	return close((int)fd);
}
