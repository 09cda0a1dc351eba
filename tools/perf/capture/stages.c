// SPDX-License-Identifier: GPL-2.0-only
#include "capture/stages.h"

#include <sys/mman.h>

#include "capture/live_unwind.h"

struct stages {
	struct stages_plan plan;
	struct binaries *binaries;
	struct machine machine;
	struct live_unwind *unwind;
	u64 sweep_time;
	struct table family; /* the processes of plan.only, and their children */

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
	table__init(&stages->family, sizeof(u64), sizeof(bool));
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
	table__exit(&stages->family);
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

static bool *membership(struct stages *stages, s32 pid)
{
	return table__get(&stages->family, &(u64){ pid }, NULL);
}

/* The records that describe the start have no time, and are all of the target. */
static bool is_of_target(struct stages *stages, const struct record *record)
{
	u32 type = record->header->type;
	const bool *is_member;
	struct task_record task;
	struct mmap_record mmap;

	if (type == PERF_RECORD_FORK && record__task(record, &task) && task.pid == task.tid) {
		is_member = table__find(&stages->family, &(u64){ task.ppid });
		if (!record->time || (is_member && !stages->plan.only->no_inherit))
			return *membership(stages, task.pid) = true;
		table__remove(&stages->family, &(u64){ task.pid });
		return false;
	}
	if (type != PERF_RECORD_MMAP2 && type != PERF_RECORD_MMAP && type != PERF_RECORD_COMM &&
	    type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT)
		return true;
	if (!record->time && record->pid > 0)
		*membership(stages, record->pid) = true;
	if (record->time && !table__find(&stages->family, &(u64){ record->pid }))
		return false;
	if (stages->plan.collector && (type == PERF_RECORD_MMAP2 || type == PERF_RECORD_MMAP) &&
	    record__mmap(record, &mmap) && mmap.prot & PROT_EXEC)
		collector__add(stages->plan.collector, &mmap, record__cpumode(record),
			       record->time);
	return true;
}

static bool take(struct stages *stages, struct merge *merge, struct record *record,
		 const struct thread **thread)
{
	do {
		do {
			if (!merge__next(merge, record))
				return false;
		} while (stages->plan.only && !is_of_target(stages, record));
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
