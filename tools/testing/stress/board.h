/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the processes of a run share: a count of all that has happened, and
 * what the workers need to know of each other.
 */
#ifndef STRESS_BOARD_H
#define STRESS_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_TARGETS 8

enum activity {
	PERF_ENTRIES,
	PERF_EXITS,
	FTRACE_ENTRIES,
	FTRACE_EXITS,
	RECORDED_EXITS,
	INTERRUPTED_FAULTS,
	SCENARIOS,
	REMAPS,
	FORKS,
	EXECS,
	KILLS_IN_FAULTS,
	HOTPLUGS,
	PAGES_SWAPPED_OUT,
	PAGES_SWAPPED_IN,
	OOM_KILLS,
	INCIDENT_ROUNDS,
	OPENS,
	RECORDS,
	PERF_FILTERS,
	FTRACE_FILTERS,
	MARKED_CHAINS,
	FAULT_KEY_FLIPS,
	CONTEXT_KEY_FLIPS,
#ifdef __x86_64__
	X86_ENTRIES,
	X86_EXITS,
	ADDRESS_FILTERS,
	EXACT_TRACES,
	SWTRACE_KEY_FLIPS,
#endif
	ACTIVITIES
};

struct board {
	atomic_ullong done[ACTIVITIES];

	/* The workers finish their steps and exit. */
	atomic_bool stop;

	/* Workers that others may attach events to. Any of them may have exited. */
	pid_t targets[MAX_TARGETS];
	atomic_int target_count;
};

struct board *board__new(void);
void board__add(struct board *board, enum activity activity, uint64_t count);
void board__clear(struct board *board);
pid_t board__any_target(const struct board *board);

/* Returns false if some activity never happened. */
bool board__print(const struct board *board);

#endif /* STRESS_BOARD_H */
