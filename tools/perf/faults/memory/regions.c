// SPDX-License-Identifier: GPL-2.0-only
#include "faults/memory/regions.h"

#include <sys/mman.h>

#include "faults/memory/anon_map.h"

#define MOST_REMEMBERED 16384
#define MOST_OFFSETS 512

struct process {
	struct anon_map anon_map;
	u64 threads;
	bool has_mapped;

	struct extents stale; /* mappings that are known to have given way to moved memory */
	struct extents released;
	struct region *moved; /* or NULL */
	u64 sweep_ip, sweep_page; /* of the last fault, if that was in anonymous memory */
};

struct file_key {
	const char *name;
	u64 offset;
};

struct regions {
	struct region_pool pool;
	struct table processes; /* by pid */
	struct table files;
	struct table file_offsets; /* how many have been seen of each name */
	struct table segments; /* the regions of shared anonymous memory, by inode */
	struct names names; /* of anonymous memory and its programs, which outlive a sweep */
	struct region unknown, kernel;
	u64 hidden_programs;
	const char *hidden_name;
	size_t others; /* the programs and files that the pool has had to make room for */
};

static void regions__init(struct regions *regions)
{
	*regions = (struct regions){ .kernel.kind = REGION_KERNEL };
	region_pool__init(&regions->pool);
	table__init(&regions->processes, sizeof(u64), sizeof(struct process));
	table__init(&regions->files, sizeof(struct file_key), sizeof(struct region *));
	table__init(&regions->file_offsets, sizeof(u64), sizeof(u64));
	table__init(&regions->segments, sizeof(u64), sizeof(struct region *));
}

static void process__exit(struct process *process)
{
	if (process->anon_map.program)
		pages__exit(&process->anon_map.program->pages);
	anon_map__exit(&process->anon_map);
	extents__exit(&process->stale);
	extents__exit(&process->released);
}

static void regions__exit(struct regions *regions)
{
	struct process *process;

	table__for_each(&regions->processes, process)
		process__exit(process);
	table__exit(&regions->processes);
	table__exit(&regions->segments);
	table__exit(&regions->file_offsets);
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

bool regions__forget(struct regions *regions)
{
	/* Files go by the address of their name, which a sweep changes. */
	table__exit(&regions->files);
	table__exit(&regions->file_offsets);
	if (regions->pool.list.count + regions->names.count + regions->others <= MOST_REMEMBERED)
		return false;
	regions__exit(regions);
	regions__init(regions);
	return true;
}

static struct process *find_process(const struct regions *regions, s32 pid)
{
	return table__find(&regions->processes, &(u64){ pid });
}

static struct process *start_program(struct regions *regions, const struct thread *thread,
				     const struct process *parent)
{
	struct process *process, started = { .threads = 1 };
	struct program *program;

	regions->others++;
	anon_map__init(&started.anon_map, &regions->pool, thread->pid,
		       names__intern(&regions->names, thread->comm),
		       parent ? &parent->anon_map : NULL);
	program = started.anon_map.program;
	program->process_number = regions->others;
	pages__init(&program->pages);
	if (parent) {
		extents__copy(&started.stale, &parent->stale);
		program->parent = parent->anon_map.program;
		program->has_jemalloc = parent->anon_map.program->has_jemalloc;
		program->writes_files = parent->anon_map.program->writes_files;
	}
	process = table__get(&regions->processes, &(u64){ thread->pid }, NULL);
	process__exit(process);
	*process = started;
	return process;
}

static struct process *process_of(struct regions *regions, const struct thread *thread)
{
	return find_process(regions, thread->pid) ?: start_program(regions, thread, NULL);
}

static void note_file(struct program *program, const struct mmap_record *mmap)
{
	program->file_bytes += mmap->length;
	program->writes_files |= mmap->prot & PROT_WRITE && mmap->flags & MAP_SHARED;
	program->has_jemalloc |= !!strstr(mmap->name, "/libjemalloc");
	program->has_jvm |= !!strstr(mmap->name, "/libjvm.so");
}

static void apply_mmap(struct regions *regions, const struct item *item)
{
	const struct thread *thread = item->thread;
	const struct mapping *mapping;
	struct mmap_record mmap;
	struct process *process;
	struct program *program;

	if (record__cpumode(&item->record) != PERF_RECORD_MISC_USER ||
	    !record__mmap(&item->record, &mmap))
		return;
	mapping = space__find(thread->space, mmap.start);
	if (!mapping)
		return;
	process = process_of(regions, thread);
	program = process->anon_map.program;
	anon_map__map(&process->anon_map, &mmap, names__intern(&regions->names, mapping->name));
	process->has_mapped = true;
	extents__clear(&process->stale, mapping->start, mapping->end);
	if (mmap.inode || mmap.build_id.size)
		note_file(program, &mmap);
	if (program->threaded)
		program->last_change =
			(struct map_change){ item->record.time, thread->tid,
					     names__intern(&regions->names, thread->comm) };
}

static void set_origin(struct process *process, enum program_origin origin, const struct item *item)
{
	process->anon_map.program->origin = origin;
	process->anon_map.program->since = item->record.time;
	process->anon_map.program->is_child = origin == PROGRAM_FORKED;
	process->anon_map.fresh = origin == PROGRAM_EXECUTED;
}

static void apply_exec(struct regions *regions, const struct item *item)
{
	const struct process *process = find_process(regions, item->thread->pid);
	struct program *old = process ? process->anon_map.program : NULL;
	struct process *started;

	if (old)
		old->called_exec = true;
	if (old && old->parent)
		old->parent->child_execs++;
	started = start_program(regions, item->thread, NULL);
	set_origin(started, PROGRAM_EXECUTED, item);
	started->anon_map.program->is_child = old && old->is_child;
	if (old)
		started->anon_map.program->process_number = old->process_number;
}

static void apply_comm(struct regions *regions, const struct item *item)
{
	struct comm_record comm;

	if (!record__comm(&item->record, &comm))
		return;
	if (comm.exec)
		apply_exec(regions, item);
	else if (comm.pid == comm.tid)
		process_of(regions, item->thread)->anon_map.program->comm =
			names__intern(&regions->names, item->thread->comm);
}

static void apply_fork(struct regions *regions, const struct item *item)
{
	struct process *process;
	struct task_record task;

	if (!record__task(&item->record, &task))
		return;
	if (task.pid != task.tid) {
		process = process_of(regions, item->thread);
		process->threads++;
		process->anon_map.program->threaded = true;
	} else if (item->record.header->misc & PERF_RECORD_MISC_FORK_EXEC) {
		/* The recorder has made this record up, for a process that it found. */
		start_program(regions, item->thread, NULL);
	} else {
		process = find_process(regions, task.ppid);
		if (process)
			process->anon_map.program->forks++;
		set_origin(start_program(regions, item->thread, process), PROGRAM_FORKED, item);
	}
}

static void apply_exit(struct regions *regions, const struct item *item)
{
	struct process *process = find_process(regions, item->thread->pid);

	if (!process || --process->threads)
		return;
	if (process->anon_map.program->origin == PROGRAM_EXECUTED && !process->has_mapped &&
	    !regions->hidden_programs++)
		regions->hidden_name = process->anon_map.program->comm;
	process__exit(process);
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

static struct region *new_file_region(struct regions *regions, struct file_key key)
{
	struct region *region;

	regions->others++;
	region = arena__alloc(&regions->pool.arena, sizeof(*region));
	*region = (struct region){ key.name[0] == '[' ? REGION_SPECIAL : REGION_FILE, key.name,
				   .offset = key.offset };
	return *(struct region **)table__get(&regions->files, &key, NULL) = region;
}

/* A program can slide a mapping over a file for ever, so only so many offsets get a region. */
static struct region *file_region(struct regions *regions, const struct mapping *mapping)
{
	struct file_key key = { mapping->name, mapping->name[0] == '[' ? 0 : mapping->offset };
	struct region **known = table__find(&regions->files, &key), *rest;
	u64 *offsets;

	if (known)
		return *known;
	offsets = table__get(&regions->file_offsets, &(u64){ (size_t)key.name }, NULL);
	if (++*offsets <= MOST_OFFSETS)
		return new_file_region(regions, key);
	key.offset = U64_MAX;
	known = table__find(&regions->files, &key);
	rest = known ? *known : new_file_region(regions, key);
	rest->offset = 0;
	rest->summed = 1;
	return rest;
}

static struct region *find_anonymous(struct regions *regions, struct anon_map *anon_map,
				     const struct mapping *mapping, u64 address)
{
	struct region *region = anon_map__find(anon_map, address);
	struct mmap_record mmap = { .start = mapping->start, .prot = mapping->prot };

	if (region || !anon_map__is_anonymous(mapping->name))
		return region;
	/* A process can outlive our count of its threads, when a FORK record is missing. */
	mmap.length = mapping->end - mapping->start;
	mmap.flags = mapping->flags;
	anon_map__map(anon_map, &mmap, names__intern(&regions->names, mapping->name));
	return anon_map__find(anon_map, address);
}

/* The region of the first process that touches a segment stands for those of the others. */
static struct region *share(struct regions *regions, struct region *region,
			    const struct mapping *mapping)
{
	struct region **first = table__find(&regions->segments, &mapping->inode);

	region->shared = true;
	if (!first && region->summed)
		return region;
	first = table__get(&regions->segments, &mapping->inode, NULL);
	if (!*first || (region->kind == REGION_NAMED && (*first)->kind != REGION_NAMED))
		*first = region;
	return *first;
}

static struct region *region_of(struct regions *regions, struct process *process,
				const struct mapping *mapping, u64 address)
{
	struct region *region = find_anonymous(regions, &process->anon_map, mapping, address);

	if (!region && anon_map__is_anonymous(mapping->name))
		return &regions->unknown;
	if (!region)
		return file_region(regions, mapping);
	if (mapping->flags & MAP_SHARED && mapping->inode && region__is_anonymous(region))
		return share(regions, region, mapping);
	return region;
}

/*
 * Linux reports neither munmap() nor mremap(), so moved memory may lie where the records still show
 * another mapping. That one is stale if it would have refused the access. It is also stale if it is a
 * file, and one loop walks into it from the anonymous page before.
 */
static bool is_stale(struct process *process, const struct mapping *mapping,
		     const struct touch *touch)
{
	u64 page = touch->address & -touch->page_size;

	if (extents__find(&process->stale, touch->address))
		return true;
	if (mapping->prot != PROT_NONE && !(touch->writes && !(mapping->prot & PROT_WRITE)) &&
	    !(touch->ip == process->sweep_ip && page == process->sweep_page + touch->page_size &&
	      page == mapping->start && mapping->inode && touch->writes))
		return false;
	/* Another thread may have protected anonymous memory just after the access. */
	if (mapping->inode)
		extents__set(&process->stale, mapping->start, mapping->end, 0);
	return true;
}

static struct place moved_place(struct regions *regions, struct process *process,
				const struct touch *touch)
{
	static const struct mapping anonymous = { .name = "//anon",
						  .prot = PROT_READ | PROT_WRITE,
						  .flags = MAP_PRIVATE };
	struct program *program = process->anon_map.program;
	u64 page = touch->address & -touch->page_size;

	if (!process->moved) {
		process->moved = arena__alloc(&regions->pool.arena, sizeof(*process->moved));
		*process->moved =
			(struct region){ REGION_MOVED, .start = page, .program = program };
	}
	process->moved->start = min_u64(process->moved->start, page);
	process->moved->end = max_u64(process->moved->end, page + touch->page_size);
	return (struct place){ program, process->moved, &anonymous };
}

static struct place find_place(struct regions *regions, struct process *process,
			       const struct touch *touch)
{
	const struct mapping *mapping = space__find(touch->thread->space, touch->address);
	struct place place = { process->anon_map.program, &regions->unknown, NULL };
	bool is_gone = touch->succeeded && mapping &&
		       (touch->may_be_moved ? is_stale(process, mapping, touch) :
					      mapping->prot == PROT_NONE);

	if (mapping && !is_gone)
		return (struct place){ place.program,
				       region_of(regions, process, mapping, touch->address),
				       mapping };
	if ((s64)touch->address < 0)
		place.region = &regions->kernel;
	/* Programs also move mappings of files, so this needs a write that none of those can take. */
	else if (touch->may_be_moved && touch->succeeded &&
		 (touch->ip == process->sweep_ip ||
		  (touch->writes && !place.program->writes_files)))
		return moved_place(regions, process, touch);
	return place;
}

struct place regions__find(struct regions *regions, const struct touch *touch)
{
	struct process *process = process_of(regions, touch->thread);
	struct place place = find_place(regions, process, touch);

	place.program->threaded |= touch->thread->tid != touch->thread->pid;
	process->sweep_ip =
		region__is_anonymous(place.region) && !place.region->shared ? touch->ip : 0;
	process->sweep_page = touch->address & -touch->page_size;
	return place;
}

void regions__release(struct regions *regions, const struct thread *thread, u64 start, u64 size,
		      u32 number)
{
	extents__set(&process_of(regions, thread)->released, start, start + size, number);
}

void regions__forget_releases(struct regions *regions, const struct thread *thread, u64 start,
			      u64 size)
{
	extents__clear(&process_of(regions, thread)->released, start, start + size);
}

bool regions__find_release(struct regions *regions, const struct thread *thread, u64 address,
			   u32 *number)
{
	const struct extent *extent =
		extents__find(&process_of(regions, thread)->released, address);

	*number = extent ? extent->value : 0;
	return extent;
}

u64 regions__hidden_programs(const struct regions *regions, const char **name)
{
	*name = regions->hidden_name;
	return regions->hidden_programs;
}

void regions__claim_stack(struct regions *regions, const struct thread *thread, u64 pointer)
{
	/* The main thread's stack has its name from the kernel. */
	if (thread->tid != thread->pid)
		anon_map__claim_stack(&process_of(regions, thread)->anon_map, thread->tid, pointer);
}
