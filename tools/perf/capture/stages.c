// SPDX-License-Identifier: GPL-2.0-only
#include "capture/stages.h"

#include "capture/live_unwind.h"

struct stages {
	struct stages_plan plan;
	struct binaries *binaries;
	struct machine machine;
	struct live_unwind *unwind;
	u64 sweep_time;

	/* These are the records that hooks made up, and the one that they go before. */
	struct out inserted;
	size_t given;
	struct record waiting;
	const struct thread *waiting_thread;
};

struct stages *stages__new(const struct stages_plan *plan)
{
	struct stages *stages = xcalloc(1, sizeof(*stages));

	stages->plan = *plan;
	stages->inserted = OUT_MEMORY;
	stages->binaries =
		binaries__new(plan->recording, plan->binaries ?: &(struct binaries_options){},
			      plan->live || plan->binaries, plan->notes);
	machine__init(&stages->machine, stages->binaries);
	if (plan->live)
		stages->unwind = live_unwind__new(plan->live, plan->stacks_apart);
	return stages;
}

void stages__delete(struct stages *stages)
{
	if (!stages)
		return;
	live_unwind__delete(stages->unwind);
	machine__exit(&stages->machine);
	binaries__delete(stages->binaries);
	out__exit(&stages->inserted);
	free(stages);
}

static void give_inserted(struct stages *stages, struct record *record,
			  const struct thread **thread)
{
	const struct perf_event_header *header = (void *)(stages->inserted.bytes + stages->given);

	if (stages->given == stages->inserted.size) {
		*record = stages->waiting;
		*thread = stages->waiting_thread;
		stages->inserted.size = 0;
		stages->given = 0;
		return;
	}
	stages->given += header->size;
	record__identify(record, header, &stages->plan.recording->events);
	machine__apply(&stages->machine, record, thread);
}

static bool take(struct stages *stages, struct merge *merge, struct record *record,
		 const struct thread **thread)
{
	do {
		if (!merge__next(merge, record))
			return false;
		machine__apply(&stages->machine, record, thread);
	} while (stages->unwind && !live_unwind__convert(stages->unwind, record, *thread));
	capture_hooks__for_each(stages->plan.hooks, hook, inspect)
		hook->inspect(hook, record, *thread, &stages->inserted);
	return true;
}

bool stages__next(struct stages *stages, struct merge *merge, struct record *record,
		  const struct thread **thread)
{
	if (!stages->inserted.size) {
		if (!take(stages, merge, record, thread))
			return false;
		if (likely(!stages->inserted.size))
			return true;
		stages->waiting = *record;
		stages->waiting_thread = *thread;
	}
	give_inserted(stages, record, thread);
	return true;
}

struct machine *stages__machine(struct stages *stages)
{
	return &stages->machine;
}

void stages__sweep(struct stages *stages, u64 now)
{
	if (stages->unwind)
		live_unwind__forget(stages->unwind, stages->sweep_time);
	machine__sweep(&stages->machine);
	stages->sweep_time = now;
}
