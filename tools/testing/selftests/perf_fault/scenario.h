/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Ways to take a known number of page faults of a known kind.
 */
#ifndef PERF_FAULT_SCENARIO_H
#define PERF_FAULT_SCENARIO_H

#include <linux/perf_fault.h>

#include "arena.h"

#define USERFAULT_DELAY_MS 5

struct scenario {
	const char *name;
	void (*prepare)(struct arena *arena);
	/* Called fault_<name>. Faults once on each place in the arena, and nowhere else. */
	void (*fault)(const struct arena *arena);

	unsigned int access;
	enum perf_fault_cause cause;
	/* One bit for each enum perf_fault_result that a fault may have, and that one must. */
	unsigned int may;
	unsigned int must;
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

/* NULL if there is none of that name. */
const struct scenario *scenario__find(const char *name);

struct arena scenario__prepare(const struct scenario *scenario, size_t count);

/* Returns the nanoseconds that it took. */
uint64_t scenario__run(const struct scenario *scenario, const struct arena *arena);

#endif /* PERF_FAULT_SCENARIO_H */
