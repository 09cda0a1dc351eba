/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the stream of records into timed faults, from either source. */
#ifndef FAULTLINE_FAULTS_SOURCE_METER_H
#define FAULTLINE_FAULTS_SOURCE_METER_H

#include "faults/source/fault.h"
#include "faults/source/coverage.h"
#include "resolve/resolver.h"

struct fault_sink {
	/* Each thread's faults come in order. With stacks, different threads' need not. */
	void (*fault)(struct fault_sink *sink, const struct fault *fault);

	/* Optional. Records of faults were lost here. */
	void (*loss)(struct fault_sink *sink, u64 records);

	/* Optional. A live source is about to wait. Gives 0 to go on, 1 to stop, or -1. */
	int (*idle)(struct fault_sink *sink, struct error *err);

	/* Optional. Every record, after the faults that it ends. */
	void (*item)(struct fault_sink *sink, const struct item *item);
};

/* Faults quicker than @threshold_ns are only counted. Stacks are resolved only if @stacks. */
struct fault_meter *fault_meter__new(struct resolver *resolver, const struct recording *recording,
				     u64 threshold_ns, bool stacks, struct error *err);

/* The regions of the faults die with the meter. */
void fault_meter__delete(struct fault_meter *meter);

int fault_meter__run(struct fault_meter *meter, struct fault_sink *sink, struct error *err);

/* After the run. */
struct fault_coverage fault_meter__ledger(const struct fault_meter *meter);

/*
 * For a run without end, in the sink's idle(): gives the sink the faults that wait for a stack, and
 * forgets all regions and stacks, so that resolver__sweep() may follow. Faults under way are kept.
 */
void fault_meter__forget(struct fault_meter *meter);

#endif /* FAULTLINE_FAULTS_SOURCE_METER_H */
