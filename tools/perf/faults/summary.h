/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A summary is what `faults` reports beyond sums: the spread of durations for each function, region
 * and cause, the findings, and the slowest faults.
 */
#ifndef FAULTLINE_FAULTS_SUMMARY_H
#define FAULTLINE_FAULTS_SUMMARY_H

#include "aggregate/aggregator.h"
#include "aggregate/latency.h"
#include "faults/findings.h"

/* The histogram's buckets end at 1, 3, 10, 30 ... microseconds. The last has no end. */
#define FAULT_BUCKETS 16

struct fault_bucket {
	u64 faults, total_ns;
};

struct fault_row {
	struct function function;
	u32 frame; /* the costliest place in that function */
	u64 frame_ns;
	const struct region *region;
	const struct fault_case *fault_case; /* one of those in a row of causes */
	u8 cause; /* the one that took most of its time */
	struct latency latency;
	u64 cause_ns[CAUSES];
};

struct fault_rows {
	VEC(struct fault_row) list; /* in the end, largest total first */
	struct table by_key;
};

struct process_row {
	s32 pid;
	const char *comm;
	u64 faults, total_ns;
};

struct cgroup_row {
	u64 id, faults, total_ns;
};

struct fault_stack {
	u32 stack; /* one of those that pass through these functions */
	u64 faults, total_ns;
};

struct fault_summary {
	struct resolver *resolver;
	size_t most_slowest;

	struct latency all;
	u64 major, in_kernel;
	u64 truncated_stacks, estimated_stacks, dropped_stacks;
	u64 blocked_ns, preempted_ns, unsplit_ns;
	struct stall_time stalls; /* known if it is for any fault */
	struct fault_bucket buckets[FAULT_BUCKETS];
	struct fault_rows by_function, by_mapping, by_cause;
	VEC(struct process_row) by_process; /* largest total first */
	VEC(struct cgroup_row) by_cgroup; /* the same; it is empty if the source cannot tell */
	struct findings findings;
	VEC(struct fault_stack) stacks; /* in the end, largest total first */
	VEC(struct fault) slowest; /* slowest first */
	struct table threads, processes; /* those that faulted */
	struct table cgroups; /* to a struct cgroup_row */
	struct table programs; /* to a struct process_row */
	u64 least_slow_ns; /* a quicker fault cannot be among the slowest */
	struct fault_coverage coverage;
};

void fault_summary__init(struct fault_summary *faults, size_t most_slowest);

/* All zeroes is a summary that was never initialised. */
void fault_summary__exit(struct fault_summary *faults);

/*
 * Runs an aggregator of @meter's faults to its end, and ranks the results. They point into the meter
 * and its resolver.
 */
int fault_summary__collect(struct fault_summary *faults, struct aggregator *aggregator,
			   const struct fault_meter *meter, struct error *err);

/* These are the two halves of that, for a caller that wants the observations too. */
void fault_summary__add(struct fault_summary *faults, const struct fault *fault);
void fault_summary__conclude(struct fault_summary *faults, const struct aggregator *aggregator,
			     const struct fault_meter *meter);

/* Returns the least duration in a bucket of the histogram. */
u64 fault_bucket__start(size_t index);

#endif /* FAULTLINE_FAULTS_SUMMARY_H */
