// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that come and go, some of them in the middle of a fault. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>

#include "../selftests/perf_fault/userfault.h"
#include "load.h"
#include "support.h"

#define CHILDREN 4
#define PROGRAM "./short_lived"

static bool kill_process(pid_t thread)
{
	must(kill(thread, SIGKILL));
	return false;
}

static void die_in_a_fault(bool kernel_mode)
{
	struct userfault server = { .kernel_mode = kernel_mode, .meanwhile = kill_process };
	struct arena arena = { .count = 1 };

	arena__map(&arena, MAP_PRIVATE);
	userfault__start(&server, &arena);
	if (kernel_mode)
		must(read(must(open("/dev/zero", O_RDONLY)), arena.base, 1));
	else
		load(arena.base);
	fail("a fault that nobody served has ended");
}

/* The grandchild may outlive its parent. */
static void fork_again(struct board *board)
{
	board__add(board, FORKS, fork_anew() > 0);
	take_faults(2);
	_exit(0);
}

void storm_forks(struct board *board)
{
	pid_t children[CHILDREN];
	pid_t victim = fork_anew();

	if (!victim)
		die_in_a_fault(one_in(2));
	for (int i = 0; i < CHILDREN; i++) {
		children[i] = fork_anew();
		if (!children[i])
			fork_again(board);
	}
	for (int i = 0; i < CHILDREN; i++)
		check_eq(status_of(children[i]), 0);
	check_eq(status_of(victim), SIGKILL);
	board__add(board, FORKS, CHILDREN + 1);
	board__add(board, KILLS_IN_FAULTS, 1);
}

static void *exec_program(void *unused)
{
	must(execl(PROGRAM, PROGRAM, NULL));
	return unused;
}

/* The exec kills the leader in its faults, and the thread takes its place. */
static void exec_from_a_thread(void)
{
	pthread_t thread;

	check_eq(pthread_create(&thread, NULL, exec_program, NULL), 0);
	for (;;)
		take_faults(16);
}

void storm_execs(struct board *board)
{
	char *arguments[] = { PROGRAM, NULL };
	pid_t children[CHILDREN];

	children[0] = fork_anew();
	if (!children[0])
		exec_from_a_thread();
	for (int i = 1; i < CHILDREN; i++)
		check_eq(posix_spawn(&children[i], PROGRAM, NULL, NULL, arguments, environ), 0);
	for (int i = 0; i < CHILDREN; i++)
		check_eq(status_of(children[i]), 0);
	board__add(board, FORKS, CHILDREN);
	board__add(board, EXECS, CHILDREN);
}
