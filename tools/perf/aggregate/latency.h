/* SPDX-License-Identifier: GPL-2.0-only */
/* A distribution of durations, in flat memory. All zeroes is an empty one. */
#ifndef FAULTLINE_AGGREGATE_LATENCY_H
#define FAULTLINE_AGGREGATE_LATENCY_H

#include "base/vec.h"

/*
 * Up to this many durations are kept as they are, so that percentiles are exact. Beyond it they go
 * into buckets, and a percentile is within 1% of the true one. The other figures are always exact.
 */
#define LATENCY_EXACT_LIMIT 2048

struct latency {
	u64 count, total_ns, min_ns, max_ns;
	VEC(u64) values;
	bool sorted;
	u64 *buckets;
};

void latency__add(struct latency *latency, u64 ns);

/* Adds @from to @latency, and leaves @from empty. */
void latency__absorb(struct latency *latency, struct latency *from);

/* The least duration that @percent of them do not exceed; 0 if there are none. */
u64 latency__percentile(struct latency *latency, unsigned int percent);

/* The same for the duration that is at @rank, counting from 1, when they are in order. */
u64 latency__at_rank(struct latency *latency, u64 rank);

void latency__exit(struct latency *latency);

#endif /* FAULTLINE_AGGREGATE_LATENCY_H */
