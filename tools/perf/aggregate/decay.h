/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A decay lets an aggregator's sums fade, and forgets all that only the faded ones needed. An
 * aggregator that is fed without end then stays as large as its recent past.
 */
#ifndef FAULTLINE_AGGREGATE_DECAY_H
#define FAULTLINE_AGGREGATE_DECAY_H

#include "aggregate/aggregator.h"

/* What is left after a step is counted in these parts. */
#define DECAY_PARTS 8

struct decay {
	struct aggregator *aggregator;
	u64 dice;
	struct weight latest; /* what the last step took in, of all events */
};

/*
 * The aggregator must be empty. From now on its histograms change only with each step. This fails if
 * it has a key whose values cannot be carried along.
 */
int decay__init(struct decay *decay, struct aggregator *aggregator, struct error *err);

/* All zeroes is a decay that was never begun. */
void decay__exit(struct decay *decay);

/*
 * Leaves @parts of every sum, adds what has arrived since, and calls resolver__sweep(). The stream
 * must be idle or at its end, and no histogram of the aggregator may exist.
 */
void decay__step(struct decay *decay, u32 parts);

#endif /* FAULTLINE_AGGREGATE_DECAY_H */
