/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of faults: by function, memory, cause and stack, and the slowest of them. */
#ifndef FAULTLINE_FAULTS_SUMMARY_H
#define FAULTLINE_FAULTS_SUMMARY_H

#include "faults/source/meter.h"
#include "aggregate/filter.h"
#include "aggregate/latency.h"

/* The histogram's buckets end at 1, 3, 10, 30 ... microseconds. The last has no end. */
#define FAULT_BUCKETS 16

struct fault_bucket {
	u64 faults, total_ns;
};

/* The code of a function, or all of a binary's code that has no symbol. */
struct function {
	struct binary *binary; /* or NULL */
	const struct symbol *symbol; /* or NULL */
};

struct fault_row {
	struct function function;
	const struct region *region;
	u8 cause; /* the one that took most of its time */
	struct latency latency;
	u64 cause_ns[CAUSES];
};

struct fault_rows {
	VEC(struct fault_row) list; /* in the end, largest total first */
	struct table by_key;
};

struct fault_stack {
	u32 stack; /* one of those that pass through these functions */
	u64 faults, total_ns;
};

struct fault_summary {
	struct fault_sink sink;
	struct resolver *resolver;
	size_t most_slowest;
	struct filter *filter; /* optional, and the caller's */
	VEC(struct fault_sink *) followers; /* each gets the faults that count here */

	struct latency all;
	u64 major, in_kernel, truncated_stacks;
	u64 blocked_ns, preempted_ns, unsplit_ns;
	struct stall_time stalls; /* known if it is for any fault */
	struct fault_bucket buckets[FAULT_BUCKETS];
	struct fault_rows by_function, by_mapping, by_cause;
	VEC(struct fault_stack) stacks; /* in the end, largest total first */
	VEC(struct fault) slowest; /* slowest first */
	struct table threads, processes; /* those that faulted */
	struct table stack_positions;
	struct fault_coverage coverage;
};

void fault_summary__init(struct fault_summary *faults, struct resolver *resolver,
			 size_t most_slowest);
void fault_summary__exit(struct fault_summary *faults);

/* Runs the meter to its end, and ranks the results. They point into the meter and the profile. */
int fault_summary__collect(struct fault_summary *faults, struct fault_meter *meter,
			   const struct recording *recording, struct error *err);

struct function function__of(struct resolver *resolver, u32 frame);

/* The least duration in a bucket of the histogram. */
u64 fault_bucket__start(size_t index);

#endif /* FAULTLINE_FAULTS_SUMMARY_H */
