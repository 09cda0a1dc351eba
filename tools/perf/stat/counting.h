/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts events over one run of a target, in one piece or in intervals. */
#ifndef FAULTLINE_STAT_COUNTING_H
#define FAULTLINE_STAT_COUNTING_H

#include "capture/open/counters.h"
#include "host/workload.h"

struct reading {
	const struct event_request *request;
	s32 cpu; /* -1 for the sum over all CPUs */
	struct count count;
};

/* The counts of one span of time. All readings of a run have the same rows in the same order. */
struct readings {
	VEC(struct reading) rows;
	u64 start_ns, end_ns; /* since counting began */
	const struct workload_result *result; /* NULL until the run is over */
};

struct counting_options {
	const struct target *target;
	bool per_cpu;
	u64 delay_ns, timeout_ns; /* 0 for no delay, or no timeout */
	u64 interval_ns, interval_count; /* 0 for no intervals, or no limit on them */

	/* Called after each interval, and at the end. */
	int (*report)(void *context, const struct readings *readings, struct error *err);
	void *context;
};

/* Returns 0 or -1. An event that the machine lacks is marked as unsupported and is no error. */
int counting__run(struct requests *requests, const struct counting_options *options,
		  struct workload_result *result, struct notes *notes, struct error *err);

#endif /* FAULTLINE_STAT_COUNTING_H */
