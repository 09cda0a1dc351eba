// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "crew.h"
#include "load.h"
#include "support.h"

#define POLL_US 250000

enum role {
	/* In every crew, and others attach their events to it. */
	STORM,
	/* In every crew, and left alone. */
	ALWAYS,
	/* It would keep a feature on that another is to turn off. */
	FULL_ONLY,
};

/* Storms come first, so that the others find them on the board. */
static const struct worker {
	const char *name;
	void (*step)(struct board *board);
	enum role role;
} workers[] = {
	{ "scenarios", run_scenario, STORM },
	{ "faults", storm_faults, STORM },
	{ "forks", storm_forks, STORM },
	{ "execs", storm_execs, STORM },
	{ "swap", swap_pages, STORM },
	{ "oom", run_out_of_memory, STORM },
	{ "hotplug", replug_cpu, ALWAYS },
	{ "own-faults", count_own_faults, ALWAYS },
	{ "contexts", sample_contexts, ALWAYS },
	{ "incidents", provoke_incidents, FULL_ONLY },
	{ "events-a", churn_events, FULL_ONLY },
	{ "events-b", churn_events, FULL_ONLY },
	{ "ftrace", churn_ftrace, FULL_ONLY },
#ifdef __x86_64__
	{ "exact-traces", trace_exactly, ALWAYS },
	{ "refilter", refilter_traces, FULL_ONLY },
#endif
};

static pid_t worker__start(const struct worker *worker, struct board *board)
{
	pid_t pid = fork_anew();

	if (pid)
		return pid;
	must(prctl(PR_SET_NAME, worker->name));
	do
		worker->step(board);
	while (!board->stop);
	_exit(0);
}

/* An orphan may have been killed along with its parent. */
static void reap_all(const pid_t pids[COUNT_OF(workers)])
{
	int status;
	pid_t pid;

	while ((pid = wait(&status)) > 0) {
		for (size_t i = 0; status && i < COUNT_OF(workers); i++) {
			if (pids[i] == pid)
				fail("the worker '%s' ended with status %#x", workers[i].name,
				     status);
		}
		if (status && status != SIGKILL)
			fail("a worker's orphan ended with status %#x", status);
	}
	check_eq(errno, ECHILD);
}

static void lead(struct board *board, enum crew_kind kind)
{
	pid_t pids[COUNT_OF(workers)] = {};

	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	raise(SIGSTOP);
	for (size_t i = 0; i < COUNT_OF(workers); i++) {
		if (workers[i].role == FULL_ONLY && kind != CREW_FULL)
			continue;
		pids[i] = worker__start(&workers[i], board);
		if (workers[i].role == STORM) {
			check(board->target_count < MAX_TARGETS);
			board->targets[board->target_count++] = pids[i];
		}
	}
	reap_all(pids);
	_exit(0);
}

pid_t crew__fork(struct board *board, enum crew_kind kind)
{
	pid_t crew;

	board->stop = false;
	board->target_count = 0;
	crew = fork_anew();
	if (!crew)
		lead(board, kind);
	must(waitpid(crew, NULL, WUNTRACED));
	return crew;
}

void crew__run(pid_t crew, struct board *board, double seconds)
{
	uint64_t end = now_ns() + seconds * 1e9;
	int status;

	must(kill(crew, SIGCONT));
	while (!must(waitpid(crew, &status, board->stop ? 0 : WNOHANG))) {
		usleep(POLL_US);
		board->stop = now_ns() > end;
	}
	check_eq(status, 0);
}
