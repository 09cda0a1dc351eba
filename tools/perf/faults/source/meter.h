/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The meter turns records into timed faults. It does all that is the same for every source: it follows
 * each thread's waits and memory, joins a fault with its stack, and counts what is missing.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_METER_H
#define FAULTLINE_FAULTS_SOURCE_METER_H

#include "aggregate/filter.h"
#include "faults/source/incidents.h"
#include "faults/source/source.h"

enum meter_stacks {
	METER_NO_STACKS,
	METER_OWN_STACKS,
	METER_ESTIMATED_STACKS, /* a fault without one is given another's, and may come late */
};

/* Faults quicker than @threshold_ns are only counted. It fails if the events cannot time faults. */
struct fault_meter *fault_meter__new(struct resolver *resolver, const struct recording *recording,
				     u64 threshold_ns, enum meter_stacks stacks, struct error *err);

/* The regions of the faults die with the meter. */
void fault_meter__delete(struct fault_meter *meter);

/* Takes each record in order, and returns how many records of faults were lost in its place. */
u64 fault_meter__take(struct fault_meter *meter, const struct item *item);

/*
 * Gives the next fault that is complete, or NULL. The fault holds until the next call of any of
 * these. With stacks the threads' faults may be out of order, and with estimates also each thread's.
 */
const struct fault *fault_meter__next(struct fault_meter *meter);

/* Stops waiting for the stacks that have not come, so that their faults are complete. */
void fault_meter__flush(struct fault_meter *meter);

/* Call this after the last record. It flushes, and counts the faults that never ended. */
void fault_meter__finish(struct fault_meter *meter);

/* Has @tell called for each stall outside faults, as it is read. */
void fault_meter__tell_stalls(struct fault_meter *meter,
			      void (*tell)(void *context, const struct incident *stall),
			      void *context);

/* Only the stalls at @filter's times and in its threads are summed; or none, with @refuse_all. */
void fault_meter__filter_stalls(struct fault_meter *meter, struct filter *filter, bool refuse_all);

struct fault_coverage fault_meter__coverage(const struct fault_meter *meter);
bool fault_meter__has_stacks(const struct fault_meter *meter);

/*
 * For a run without end, this forgets what resolver__sweep() would invalidate. The meter must have
 * been flushed and emptied, and the regions of earlier faults may not be used any more.
 */
void fault_meter__forget(struct fault_meter *meter);

/* A source's take() calls the rest, with the sample that it was given. */

/* Notes that a fault begins. */
void fault_meter__begin(struct fault_meter *meter, const struct item *item);

/*
 * Finds where the fault that ends began, and fills in its duration, its address and the size of the
 * page that was mapped then. It returns false, and counts that, if no beginning can be trusted.
 */
bool fault_meter__pair(struct fault_meter *meter, const struct item *item, struct fault *fault,
		       u64 *page_size);

/*
 * Completes and counts a fault that has its duration, address and result. The source gives the cause,
 * the access, the page and whether it was major in @evidence, as far as it knows them.
 */
void fault_meter__end(struct fault_meter *meter, const struct item *item, struct fault *fault,
		      struct fault_evidence *evidence);

/* Returns the sample's own stack, if it has one and stacks are wanted. */
struct fault_stack_id fault_meter__stack(struct fault_meter *meter, const struct item *item);

void fault_meter__note(struct fault_meter *meter, const struct item *item,
		       struct incident incident);

/* Returns true if a sample of quick faults is to be ended once for each that it stands for. */
bool fault_meter__takes_samples(const struct fault_meter *meter);

/* Counts a record that cannot be read as one that was lost. */
void fault_meter__discard(struct fault_meter *meter);

#endif /* FAULTLINE_FAULTS_SOURCE_METER_H */
