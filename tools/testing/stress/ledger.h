/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts the faults' entries and exits, twice over, so that they can be
 * compared exactly.
 *
 * Perf counts in a process and all its descendants, which unlike a CPU's events
 * survives hotplug. Ftrace counts in the whole system, and so also sees a task
 * that has exited too far to have events. Counting begins and ends at moments
 * when no task that is counted is in a fault.
 */
#ifndef STRESS_LEDGER_H
#define STRESS_LEDGER_H

#include "board.h"

#define MAX_PAIRS 3

struct ledger {
	struct {
		int entries, exits;
	} pairs[MAX_PAIRS];
	int interrupted;
};

void prepare_ledgers(void);

/* @root is stopped. No other task may be running but the caller and its parent. */
struct ledger ledger__open(pid_t root);

/* All those tasks have ended. Fails unless entries equal exits, and returns perf's number. */
uint64_t ledger__close(const struct ledger *ledger, struct board *board);

#endif /* STRESS_LEDGER_H */
