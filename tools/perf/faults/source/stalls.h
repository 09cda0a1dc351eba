/* SPDX-License-Identifier: GPL-2.0-only */
/* The time that each thread spends in direct reclaim and in compaction. */
#ifndef FAULTLINE_FAULTS_SOURCE_STALLS_H
#define FAULTLINE_FAULTS_SOURCE_STALLS_H

#include "faults/source/fault.h"
#include "event/record.h"

struct stall_edge {
	bool is_edge, begins;
	enum stall_kind kind;
};

struct stalls {
	bool watched[STALL_KINDS]; /* the recording has the events of this kind */
	VEC(struct stall_edge) edges; /* by the event's index; empty if nothing is watched */
	struct table threads;
};

void stalls__init(struct stalls *stalls, const struct events *events);
void stalls__exit(struct stalls *stalls);

/* Samples of other events are ignored. */
void stalls__take_sample(struct stalls *stalls, const struct record *record);
void stalls__forget(struct stalls *stalls, s32 tid);

/* The time stalled between @from and @to, which is now. */
struct stall_time stalls__measure(const struct stalls *stalls, s32 tid, u64 from, u64 to);

#endif /* FAULTLINE_FAULTS_SOURCE_STALLS_H */
