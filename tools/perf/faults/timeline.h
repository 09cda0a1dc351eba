/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults over time: how long they took, and where in each region they fell. */
#ifndef FAULTLINE_FAULTS_TIMELINE_H
#define FAULTLINE_FAULTS_TIMELINE_H

#include "faults/source/meter.h"
#include "aggregate/grid.h"

/* Row N of the latency grid starts at 2^(N / this) ns. */
#define ROWS_PER_OCTAVE 3

struct fault_timeline {
	struct fault_sink sink;
	struct grid latency;
	struct table places; /* a region -> a grid of its addresses, or of a file's offsets */
};

void fault_timeline__init(struct fault_timeline *timeline);
void fault_timeline__exit(struct fault_timeline *timeline);

/* Of a region that has had a fault. */
struct grid *fault_timeline__places(struct fault_timeline *timeline, const struct region *region);

#endif /* FAULTLINE_FAULTS_TIMELINE_H */
