/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Branch traces in perf.data. A branch is either a sample, whose IP is its source and whose address
 * is its target, or a {from, to, flags} record in an AUXTRACE chunk, stored as perf stores Intel
 * BTS. A source of 0 begins a trace and a target of 0 ends it.
 */
#ifndef FAULTLINE_PERFDATA_BRANCH_TRACE_H
#define FAULTLINE_PERFDATA_BRANCH_TRACE_H

#include "base/out.h"
#include "event/record.h"
#include "perfdata/recording.h"

#define BRANCH_RECORD_SIZE (3 * sizeof(u64))

/* What an event needs for its samples to be branches. */
#define BRANCH_SAMPLE_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

bool branch_trace__is_event(const struct recording *recording, const struct event *event);

void branch_trace__describe(struct trace_metadata *metadata, u32 pmu_type);

/* Tells perf which chunks belong together. */
struct branch_queues {
	struct table by_thread;
	u32 count;
};

void branch_queues__init(struct branch_queues *queues);
void branch_queues__exit(struct branch_queues *queues);

/* To be called at each FINISHED_ROUND. */
void branch_queues__end_round(struct branch_queues *queues);

/* Builds a chunk of the @branches that the thread of @stamp had taken by its time. */
void branch_trace__put_chunk(struct out *out, struct branch_queues *queues,
			     const struct record *stamp, u64 offset, struct cursor branches);

/* Returns the event whose branches a file has in chunks, or NULL if we cannot decode those. */
const struct event *branch_trace__find_tracer(const struct recording *recording);

/* x86-64 and arm64 keep the upper half of the addresses for the kernel. */
static inline bool branch_trace__in_kernel(u64 address)
{
	return address >> 63;
}

#endif /* FAULTLINE_PERFDATA_BRANCH_TRACE_H */
