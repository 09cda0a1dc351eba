// SPDX-License-Identifier: GPL-2.0-only
#include "faults/source/program_probe.h"

#include "base/clock.h"
#include "host/proc_memory.h"

/* A program is first looked at after this many samples, and then again after as many more. */
#define SAMPLES_PER_LOOK 256

/* After each look the probe rests for this many times as long, so that it costs little. */
#define REST_FACTOR 20

/* The facts stay for the whole run, so there is a limit to how many the programs may add. */
#define MOST_FACTS 32768

struct probed_program {
	s32 pid;
	u64 since;
	bool executed, has_facts, has_userfaultfd;
	u64 samples; /* since the last look */
	s32 faulting_tid; /* whose sample came last, if that was the beginning of a fault */
	u64 last_look, last_search;
	u64 first_anonymous, growth, first_limit_events;
};

struct program_probe {
	struct capture_hook hook;
	struct recording *recording;
	struct table programs; /* by pid */
	struct table devices; /* those that have been looked up, by minor number */
	u64 rests_until;
	u64 first_shmem, shmem_growth;
};

static struct program_probe *probe_of(struct capture_hook *hook)
{
	return container_of(hook, struct program_probe, hook);
}

static void save(struct program_probe *probe, const struct probed_program *program,
		 const char *word, u64 value)
{
	char *name __autofree = xasprintf(FACT_OF_PROGRAM, program->pid, program->since, word);

	recording__set_fact(probe->recording, name, value);
}

static void look_at_shmem(struct program_probe *probe)
{
	probe->shmem_growth = max_u64(probe->shmem_growth,
				      excess(proc_memory__machine_shmem(), probe->first_shmem));
	recording__set_fact(probe->recording, FACT_SHMEM_GROWTH, probe->shmem_growth);
}

static void look_at_memory(struct program_probe *probe, struct probed_program *program, u64 now)
{
	u64 limit_events = proc_memory__limit_events(program->pid);
	struct resident_memory memory;

	look_at_shmem(probe);
	program->samples = 0;
	if (!proc_memory__read(program->pid, &memory))
		return;
	if (!program->last_look) {
		/* A program has no memory at its exec, so that serves as the first look. */
		program->first_anonymous = program->executed ? 0 : memory.anonymous;
		program->first_limit_events = limit_events;
		save(probe, program, PROGRAM_FIRST_LOOK, program->executed ? program->since : now);
		if (!program->since)
			save(probe, program, PROGRAM_FOUND_FORKED,
			     proc_memory__is_forked(program->pid));
	}
	program->last_look = now;
	program->growth =
		max_u64(program->growth, excess(memory.anonymous, program->first_anonymous));
	save(probe, program, PROGRAM_LAST_LOOK, now);
	save(probe, program, PROGRAM_GROWTH, program->growth);
	save(probe, program, PROGRAM_PEAK_RSS, memory.peak);
	if (limit_events > program->first_limit_events)
		save(probe, program, PROGRAM_LIMIT_EVENTS,
		     limit_events - program->first_limit_events);
}

static void search_descriptors(struct program_probe *probe, struct probed_program *program, u64 now)
{
	int found = proc_memory__has_userfaultfd(program->pid);

	if (found < 0)
		return;
	if (!program->last_search)
		save(probe, program, PROGRAM_FIRST_SEARCH, now);
	program->last_search = now;
	program->has_userfaultfd = found;
	save(probe, program, PROGRAM_LAST_SEARCH, now);
	save(probe, program, PROGRAM_USERFAULTFD, found);
}

static void examine(struct program_probe *probe, struct probed_program *program,
		    void (*look)(struct program_probe *, struct probed_program *, u64))
{
	u64 now = clock__now(CLOCK_MONOTONIC), start;

	if (now < probe->rests_until ||
	    (!program->has_facts && probe->recording->facts.count >= MOST_FACTS))
		return;
	/* The rest goes by our own CPU time, so that a busy machine does not make it longer. */
	start = clock__now(CLOCK_THREAD_CPUTIME_ID);
	look(probe, program, now);
	probe->rests_until = now + REST_FACTOR * (clock__now(CLOCK_THREAD_CPUTIME_ID) - start);
	program->has_facts = program->last_look || program->last_search;
}

static struct probed_program *program_of(struct program_probe *probe, const struct thread *thread)
{
	struct probed_program *program = table__get(&probe->programs, &(u64){ thread->pid }, NULL);

	program->pid = thread->pid;
	return program;
}

static void take_sample(struct program_probe *probe, const struct record *record,
			const struct thread *thread)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct probed_program *program = program_of(probe, thread);

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS)
		program->faulting_tid = thread->tid;
	else if (program->faulting_tid == thread->tid)
		program->faulting_tid = 0;
	/* The records run behind the clock, so those from before the last look need no other. */
	if (!(++program->samples % SAMPLES_PER_LOOK) && record->time > program->last_look)
		examine(probe, program, look_at_memory);
}

static void take_switch(struct program_probe *probe, const struct record *record,
			const struct thread *thread)
{
	struct probed_program *program = table__find(&probe->programs, &(u64){ thread->pid });
	struct switch_record change;

	if (program && program->faulting_tid == thread->tid && !program->has_userfaultfd &&
	    record->time > program->last_search && record__switch(record, &change) && change.out &&
	    !change.preempted)
		examine(probe, program, search_descriptors);
}

static void take_mapping(struct program_probe *probe, const struct record *record)
{
	char *name __autofree = NULL;
	struct mmap_record mmap;
	bool *seen;

	if (!record__mmap(record, &mmap) || mmap.major || !mmap.inode)
		return;
	seen = table__get(&probe->devices, &(u64){ mmap.minor }, NULL);
	if (*seen)
		return;
	*seen = true;
	if (!proc_memory__is_memory_device(mmap.pid, mmap.minor))
		return;
	name = xasprintf(FACT_IN_MEMORY, mmap.major, mmap.minor);
	recording__set_fact(probe->recording, name, 1);
}

static void start_program(struct program_probe *probe, const struct record *record,
			  const struct thread *thread, bool executed)
{
	*program_of(probe, thread) =
		(struct probed_program){ thread->pid, record->time, .executed = executed };
}

static void inspect(struct capture_hook *hook, const struct record *record,
		    const struct thread *thread, struct out *out __maybe_unused)
{
	struct program_probe *probe = probe_of(hook);
	u16 misc = record->header->misc;

	if (!thread)
		return;
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(probe, record, thread);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch(probe, record, thread);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(probe, record);
		break;
	case PERF_RECORD_COMM:
		if (misc & PERF_RECORD_MISC_COMM_EXEC)
			start_program(probe, record, thread, true);
		break;
	case PERF_RECORD_FORK:
		if (thread->tid == thread->pid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
			start_program(probe, record, thread, false);
		break;
	case PERF_RECORD_EXIT:
		if (thread->tid == thread->pid)
			table__remove(&probe->programs, &(u64){ thread->pid });
		break;
	}
}

static void start(struct capture_hook *hook)
{
	probe_of(hook)->first_shmem = proc_memory__machine_shmem();
}

static void destroy(struct capture_hook *hook)
{
	struct program_probe *probe = probe_of(hook);

	table__exit(&probe->programs);
	table__exit(&probe->devices);
	free(probe);
}

struct capture_hook *program_probe__new(struct recording *recording)
{
	struct program_probe *probe = xcalloc(1, sizeof(*probe));

	probe->hook =
		(struct capture_hook){ .starting = start, .inspect = inspect, .destroy = destroy };
	probe->recording = recording;
	table__init(&probe->programs, sizeof(u64), sizeof(struct probed_program));
	table__init(&probe->devices, sizeof(u64), sizeof(bool));
	return &probe->hook;
}
