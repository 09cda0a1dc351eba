// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "support.h"
#include "watchdog.h"

#define GRACE_SECONDS 240

/* The task may be gone by now. */
static void print_task_file(const char *task, const char *name)
{
	char text[PATH_MAX];
	FILE *file;

	snprintf(text, sizeof(text), "%s/%s", task, name);
	file = fopen(text, "r");
	if (!file)
		return;
	while (fgets(text, sizeof(text), file))
		printf("# %s", text);
	fclose(file);
}

static void print_stacks(pid_t group)
{
	glob_t tasks;

	check_eq(glob("/proc/[0-9]*/task/*", 0, NULL, &tasks), 0);
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		if (getpgid(strtol(tasks.gl_pathv[i] + strlen("/proc/"), NULL, 10)) == group) {
			print_task_file(tasks.gl_pathv[i], "comm");
			print_task_file(tasks.gl_pathv[i], "stack");
		}
	}
	globfree(&tasks);
}

static bool ends_within(pid_t child, double seconds)
{
	struct pollfd end = { .fd = must(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN };
	bool ended = must(poll(&end, 1, seconds * 1000));

	close(end.fd);
	return ended;
}

void run_watched(void (*phase)(struct board *board, double seconds), struct board *board,
		 double seconds)
{
	pid_t child = fork_anew();
	bool ended;

	if (!child) {
		must(setpgid(0, 0));
		phase(board, seconds);
		_exit(0);
	}
	ended = ends_within(child, seconds + GRACE_SECONDS);
	if (ended && !status_of(child))
		return;
	if (!ended)
		print_stacks(child);
	kill(-child, SIGKILL);
	if (!ended)
		fail("hang: these tasks are %d s late", GRACE_SECONDS);
	exit(KSFT_FAIL);
}
