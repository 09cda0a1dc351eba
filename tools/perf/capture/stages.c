// SPDX-License-Identifier: GPL-2.0-only
#include "capture/stages.h"

#include "capture/live_unwind.h"
#include "faults/source/map_probe.h"
#include "process/machine.h"

#define SWEEP_INTERVAL NSEC_PER_SEC

struct stages {
	struct stages_plan plan;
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

struct stages *stages__new(const struct stages_plan *plan)
{
	struct stages *stages = xcalloc(1, sizeof(*stages));

	stages->plan = *plan;
	stages->inserted = OUT_MEMORY;
	stages->binaries = binaries__new(plan->recording, &(struct binaries_options){}, plan->live,
					 plan->notes);
	machine__init(&stages->machine, stages->binaries);
	if (plan->probe_owner)
		stages->probe = map_probe__new(plan->probe_owner);
	if (plan->live)
		stages->unwind = live_unwind__new(plan->live, plan->stacks_apart);
	return stages;
}

void stages__delete(struct stages *stages)
{
	if (!stages)
		return;
	live_unwind__delete(stages->unwind);
	map_probe__delete(stages->probe);
	machine__exit(&stages->machine);
	binaries__delete(stages->binaries);
	out__exit(&stages->inserted);
	free(stages);
}

static void give_inserted(struct stages *stages, struct record *record)
{
	const struct perf_event_header *header = (void *)(stages->inserted.bytes + stages->given);
	const struct thread *thread;

	if (stages->given == stages->inserted.size) {
		*record = stages->waiting;
		stages->inserted.size = 0;
		stages->given = 0;
		return;
	}
	stages->given += header->size;
	record__identify(record, header, &stages->plan.recording->events);
	machine__apply(&stages->machine, record, &thread);
}

static void sweep(struct stages *stages, u64 now)
{
	if (stages->unwind)
		live_unwind__forget(stages->unwind, stages->sweep_time);
	machine__sweep(&stages->machine);
	stages->sweep_time = now;
}

static bool take(struct stages *stages, struct merge *merge, struct record *record)
{
	const struct thread *thread;

	do {
		if (!merge__next(merge, record))
			return false;
		if (stages->plan.endless && record->time > stages->sweep_time + SWEEP_INTERVAL)
			sweep(stages, record->time);
		if (!machine__apply(&stages->machine, record, &thread))
			thread = NULL;
	} while (stages->unwind && !live_unwind__convert(stages->unwind, record, thread));
	if (stages->probe)
		map_probe__inspect(stages->probe, record, thread, &stages->inserted);
	return true;
}

bool stages__next(struct stages *stages, struct merge *merge, struct record *record)
{
	if (!stages->inserted.size) {
		if (!take(stages, merge, record))
			return false;
		if (likely(!stages->inserted.size))
			return true;
		stages->waiting = *record;
	}
	give_inserted(stages, record);
	return true;
}
