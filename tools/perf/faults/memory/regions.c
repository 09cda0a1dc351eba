// SPDX-License-Identifier: GPL-2.0-only
#include "faults/memory/regions.h"

#include "faults/memory/anon_map.h"

#define MOST_REMEMBERED 16384

struct process {
	struct anon_map anon_map;
	u64 threads;
};

struct file_key {
	const char *name;
	u64 offset;
};

struct regions {
	struct region_pool pool;
	struct table processes; /* by pid */
	struct table files;
	struct names names; /* of anonymous memory and its programs, which outlive a sweep */
	struct region unknown, kernel;
	size_t others; /* the programs and files that the pool has had to make room for */
};

static void regions__init(struct regions *regions)
{
	*regions = (struct regions){ .kernel.kind = REGION_KERNEL };
	region_pool__init(&regions->pool);
	table__init(&regions->processes, sizeof(u64), sizeof(struct process));
	table__init(&regions->files, sizeof(struct file_key), sizeof(struct region *));
}

static void regions__exit(struct regions *regions)
{
	struct process *process;

	table__for_each(&regions->processes, process)
		anon_map__exit(&process->anon_map);
	table__exit(&regions->processes);
	table__exit(&regions->files);
	names__exit(&regions->names);
	region_pool__exit(&regions->pool);
}

struct regions *regions__new(void)
{
	struct regions *regions = xmalloc(sizeof(*regions));

	regions__init(regions);
	return regions;
}

void regions__delete(struct regions *regions)
{
	regions__exit(regions);
	free(regions);
}

void regions__forget(struct regions *regions)
{
	/* Files go by the address of their name, which a sweep changes. */
	table__exit(&regions->files);
	if (regions->pool.list.count + regions->names.count + regions->others <= MOST_REMEMBERED)
		return;
	regions__exit(regions);
	regions__init(regions);
}

static struct process *find_process(const struct regions *regions, s32 pid)
{
	return table__find(&regions->processes, &(u64){ pid });
}

static struct process *start_program(struct regions *regions, const struct thread *thread,
				     const struct process *parent)
{
	struct process *process, started = { .threads = 1 };

	regions->others++;
	anon_map__init(&started.anon_map, &regions->pool, thread->pid,
		       names__intern(&regions->names, thread->comm),
		       parent ? &parent->anon_map : NULL);
	process = table__get(&regions->processes, &(u64){ thread->pid }, NULL);
	anon_map__exit(&process->anon_map);
	*process = started;
	return process;
}

static struct process *process_of(struct regions *regions, const struct thread *thread)
{
	return find_process(regions, thread->pid) ?: start_program(regions, thread, NULL);
}

static void apply_mmap(struct regions *regions, const struct item *item)
{
	const struct mapping *mapping;
	struct mmap_record mmap;

	if (record__cpumode(&item->record) != PERF_RECORD_MISC_USER ||
	    !record__mmap(&item->record, &mmap))
		return;
	mapping = space__find(item->thread->space, mmap.start);
	if (mapping)
		anon_map__map(&process_of(regions, item->thread)->anon_map, &mmap,
			      names__intern(&regions->names, mapping->name));
}

static void apply_comm(struct regions *regions, const struct item *item)
{
	struct comm_record comm;

	if (!record__comm(&item->record, &comm))
		return;
	if (comm.exec)
		start_program(regions, item->thread, NULL)->anon_map.fresh = true;
	else if (comm.pid == comm.tid)
		process_of(regions, item->thread)->anon_map.program->comm =
			names__intern(&regions->names, item->thread->comm);
}

static void apply_fork(struct regions *regions, const struct item *item)
{
	bool made_up = item->record.header->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct task_record task;

	if (!record__task(&item->record, &task))
		return;
	if (task.pid != task.tid)
		process_of(regions, item->thread)->threads++;
	else
		start_program(regions, item->thread,
			      made_up ? NULL : find_process(regions, task.ppid));
}

static void apply_exit(struct regions *regions, const struct item *item)
{
	struct process *process = find_process(regions, item->thread->pid);

	if (!process || --process->threads)
		return;
	anon_map__exit(&process->anon_map);
	table__remove(&regions->processes, &(u64){ item->thread->pid });
}

void regions__apply(struct regions *regions, const struct item *item)
{
	if (!item->thread)
		return;
	switch (item->record.header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(regions, item);
		break;
	case PERF_RECORD_COMM:
		apply_comm(regions, item);
		break;
	case PERF_RECORD_FORK:
		apply_fork(regions, item);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(regions, item);
		break;
	}
}

static struct region *file_region(struct regions *regions, const struct mapping *mapping)
{
	bool is_special = mapping->name[0] == '[';
	struct file_key key = { mapping->name, is_special ? 0 : mapping->offset };
	struct region **region = table__get(&regions->files, &key, NULL);

	if (!*region) {
		regions->others++;
		*region = arena__alloc(&regions->pool.arena, sizeof(**region));
		(*region)->kind = is_special ? REGION_SPECIAL : REGION_FILE;
		(*region)->name = key.name;
		(*region)->offset = key.offset;
	}
	return *region;
}

struct region *regions__find(struct regions *regions, const struct thread *thread,
			     const struct mapping *mapping, u64 address)
{
	struct anon_map *anon_map;
	struct region *region;

	if (!mapping)
		return (s64)address < 0 ? &regions->kernel : &regions->unknown;
	anon_map = &process_of(regions, thread)->anon_map;
	region = anon_map__find(anon_map, address);
	if (!region && anon_map__is_anonymous(mapping->name)) {
		/* A process can outlive our count of its threads, when a FORK record is missing. */
		struct mmap_record mmap = { .start = mapping->start, .prot = mapping->prot };

		mmap.length = mapping->end - mapping->start;
		mmap.flags = mapping->flags;
		anon_map__map(anon_map, &mmap, names__intern(&regions->names, mapping->name));
		return anon_map__find(anon_map, address) ?: &regions->unknown;
	}
	return region ?: file_region(regions, mapping);
}

void regions__claim_stack(struct regions *regions, const struct thread *thread, u64 pointer)
{
	/* The main thread's stack has its name from the kernel. */
	if (thread->tid != thread->pid)
		anon_map__claim_stack(&process_of(regions, thread)->anon_map, thread->tid, pointer);
}
