/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The totals of a watch, by cgroup, in Prometheus's text format. One thread adds to them, and others may
 * print what it had added by its last metrics__publish().
 */
#ifndef FAULTLINE_WATCH_METRICS_H
#define FAULTLINE_WATCH_METRICS_H

#include "faults/source/meter.h"

/* The histogram's first bucket ends here, so quicker faults need only be counted. */
#define METRICS_FIRST_BOUND (100 * NSEC_PER_USEC)

enum watch_count {
	COUNT_LOST_FAULTS,
	COUNT_RECORDINGS,
	COUNT_FAILED_RECORDINGS,
	WATCH_COUNTS
};

struct metrics *metrics__new(const struct resolver *resolver,
			     const struct fault_coverage *coverage);
void metrics__delete(struct metrics *metrics);

void metrics__add_fault(struct metrics *metrics, const struct fault *fault);
void metrics__add_quick(struct metrics *metrics, const struct quick_faults *quick);
void metrics__add_stall(struct metrics *metrics, const struct incident *stall);

/* The faults' cases are judged here, so call it before the meter forgets them. */
void metrics__publish(struct metrics *metrics, u64 now);

/* Any thread may call these. */
void metrics__count(struct metrics *metrics, enum watch_count which, u64 more);
void metrics__print(struct metrics *metrics, struct out *out);

#endif /* FAULTLINE_WATCH_METRICS_H */
