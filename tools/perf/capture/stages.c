// SPDX-License-Identifier: GPL-2.0-only
#include "capture/stages.h"

#include "capture/live_unwind.h"
#include "faults/source/map_probe.h"
#include "process/machine.h"

#define SWEEP_INTERVAL NSEC_PER_SEC

struct refiner {
	struct refiner_plan plan;
	struct binaries *binaries;
	struct machine machine;
	struct map_probe *probe;
	struct live_unwind *unwind;
	u64 sweep_time;

	/* Made-up records, and the one that they go before. */
	struct out inserted;
	size_t given;
	struct record waiting;
};

struct refiner *refiner__new(const struct refiner_plan *plan)
{
	struct refiner *refiner = xcalloc(1, sizeof(*refiner));

	refiner->plan = *plan;
	refiner->inserted = OUT_MEMORY;
	refiner->binaries = binaries__new(plan->recording, &(struct binaries_options){}, plan->live,
					  plan->notes);
	machine__init(&refiner->machine, refiner->binaries);
	if (plan->probe_owner)
		refiner->probe = map_probe__new(plan->probe_owner);
	if (plan->live)
		refiner->unwind = live_unwind__new(plan->live, plan->stacks_apart);
	return refiner;
}

void refiner__delete(struct refiner *refiner)
{
	if (!refiner)
		return;
	live_unwind__delete(refiner->unwind);
	map_probe__delete(refiner->probe);
	machine__exit(&refiner->machine);
	binaries__delete(refiner->binaries);
	out__exit(&refiner->inserted);
	free(refiner);
}

static void give_inserted(struct refiner *refiner, struct record *record)
{
	const struct perf_event_header *header = (void *)(refiner->inserted.bytes + refiner->given);
	const struct thread *thread;

	if (refiner->given == refiner->inserted.size) {
		*record = refiner->waiting;
		refiner->inserted.size = 0;
		refiner->given = 0;
		return;
	}
	refiner->given += header->size;
	record__identify(record, header, &refiner->plan.recording->events);
	machine__apply(&refiner->machine, record, &thread);
}

static void sweep(struct refiner *refiner, u64 now)
{
	if (refiner->unwind)
		live_unwind__forget(refiner->unwind, refiner->sweep_time);
	machine__sweep(&refiner->machine);
	refiner->sweep_time = now;
}

static bool take(struct refiner *refiner, struct intake *intake, struct record *record)
{
	const struct thread *thread;

	do {
		if (!intake__next(intake, record))
			return false;
		if (refiner->plan.endless && record->time > refiner->sweep_time + SWEEP_INTERVAL)
			sweep(refiner, record->time);
		if (!machine__apply(&refiner->machine, record, &thread))
			thread = NULL;
	} while (refiner->unwind && !live_unwind__convert(refiner->unwind, record, thread));
	if (refiner->probe)
		map_probe__inspect(refiner->probe, record, thread, &refiner->inserted);
	return true;
}

bool refiner__next(struct refiner *refiner, struct intake *intake, struct record *record)
{
	if (!refiner->inserted.size) {
		if (!take(refiner, intake, record))
			return false;
		if (likely(!refiner->inserted.size))
			return true;
		refiner->waiting = *record;
	}
	give_inserted(refiner, record);
	return true;
}
