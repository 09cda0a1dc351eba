// SPDX-License-Identifier: GPL-2.0-only
#include "process/machine.h"

#include <sys/mman.h>

#include "binary/mapped.h"

#define SMALLEST_HUGE_PAGE (2 * MIB)

void machine__init(struct machine *machine, struct binaries *binaries)
{
	*machine = (struct machine){ .binaries = binaries };
	machine->threads = threads__new(&machine->generations);
	machine->kernel = space__new(&machine->generations);
	table__init(&machine->cgroups, sizeof(u64), sizeof(char *));
}

void machine__exit(struct machine *machine)
{
	char **path;

	table__for_each(&machine->cgroups, path)
		free(*path);
	table__exit(&machine->cgroups);
	threads__delete(machine->threads);
	space__delete(machine->kernel);
	if (machine->guest_kernel)
		space__delete(machine->guest_kernel);
	names__exit(&machine->mapping_names);
}

static void fill_space(struct machine *machine, struct space *space, struct binary *binary)
{
	const struct mapping everything = {
		.end = U64_MAX,
		.name = names__intern(&machine->mapping_names, KERNEL_NAME),
		.binary = binary,
		.prot = PROT_READ | PROT_EXEC,
	};

	space__add(space, &everything);
}

void machine__assume_kernel(struct machine *machine)
{
	fill_space(machine, machine->kernel, binaries__kernel(machine->binaries));
}

void machine__assume_guest_kernel(struct machine *machine)
{
	const struct mmap_record kernel = { .name = KERNEL_NAME };

	machine->guest_kernel = space__new(&machine->generations);
	fill_space(machine, machine->guest_kernel,
		   binaries__for_mapping(machine->binaries, &kernel, PERF_RECORD_MISC_GUEST_KERNEL,
					 0));
}

static struct mapping make_mapping(struct machine *machine, const struct record *record,
				   const struct mmap_record *mmap)
{
	struct mapping mapping = {
		.start = mmap->start,
		/* Old recorders stretch the last mapping to the end of memory, and past it. */
		.end = mmap->start + min_u64(mmap->length, U64_MAX - mmap->start),
		.offset = mmap->offset,
		.name = names__intern(&machine->mapping_names, mmap->name),
		.prot = mmap->prot,
		.flags = mmap->flags,
		.major = mmap->major,
		.minor = mmap->minor,
		.inode = mmap->inode,
	};

	if (mmap->prot & PROT_EXEC || !(record->header->misc & PERF_RECORD_MISC_MMAP_DATA))
		mapping.binary = binaries__for_mapping(machine->binaries, mmap,
						       record__cpumode(record), record->time);
	/* Old kernels give the vdso's address as its offset. */
	if (!strcmp(mmap->name, "[vdso]"))
		mapping.offset = 0;
	return mapping;
}

/* A recorder that may not see kernel addresses writes zeroes in their place. */
static void add_kernel_mapping(struct machine *machine, struct mapping *mapping)
{
	if (!mapping__is_kernel(mapping)) {
		if (!mapping->start)
			return;
	} else if (!mapping->end) {
		mapping->end = U64_MAX;
	}
	space__add(machine->kernel, mapping);
}

/*
 * Some programs copy their code to anonymous memory at the same address, to get huge pages. As
 * Linux reports no munmap(), a JIT compiler that gets the place of an unloaded library looks much
 * the same. But a program is never unloaded, and a JIT's memory does not fit the old code so well.
 */
static bool takes_place_of(const struct mapping *new, const struct mapping *old)
{
	if (new->end > old->end)
		return false;
	if (old->replaced)
		return true;
	if (!old->binary || binary__is_jit(old->binary))
		return false;
	return (new->start == old->start &&new->end == old->end) ||
	       !((new->start | new->end) % SMALLEST_HUGE_PAGE) || binary__is_program(old->binary);
}

static void recognize_moved_code(struct mapping *new, const struct mapping *old)
{
	if (!old || !takes_place_of(new, old))
		return;
	new->replaced = old->replaced ?: old->binary;
	new->replaced_bias = old->replaced ? old->replaced_bias : old->start - old->offset;
	if (!new->binary)
		return;
	new->binary = new->replaced;
	new->offset = new->start - new->replaced_bias;
}

static struct thread *apply_mmap(struct machine *machine, const struct record *record)
{
	struct mmap_record mmap;
	struct mapping mapping;
	struct thread *thread;

	if (!record__mmap(record, &mmap))
		return NULL;
	thread = threads__get(machine->threads, mmap.pid, mmap.tid);
	/* A guest's addresses mean nothing in the host's spaces. */
	if (record__cpumode(record) == PERF_RECORD_MISC_GUEST_KERNEL ||
	    record__cpumode(record) == PERF_RECORD_MISC_GUEST_USER)
		return thread;
	mapping = make_mapping(machine, record, &mmap);
	if (mapped__kind(&mmap, record__cpumode(record)) == MAPPED_ANONYMOUS)
		recognize_moved_code(&mapping, space__find(thread->space, mapping.start));
	if (record__cpumode(record) == PERF_RECORD_MISC_KERNEL)
		add_kernel_mapping(machine, &mapping);
	else
		space__add(thread->space, &mapping);
	return thread;
}

static struct thread *apply_comm(struct machine *machine, const struct record *record)
{
	struct comm_record comm;

	if (!record__comm(record, &comm))
		return NULL;
	return threads__rename(machine->threads, &comm, record->time);
}

static struct thread *apply_task(struct machine *machine, const struct record *record)
{
	/* Recorders flag the forks that they make up for running processes: mappings follow. */
	bool made_up = record->header->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct task_record task;

	if (!record__task(record, &task))
		return NULL;
	if (record->header->type == PERF_RECORD_EXIT)
		return threads__exit(machine->threads, &task);
	return threads__fork(machine->threads, &task, !made_up);
}

/* A recorder that makes the record up leaves the sample_id empty. */
static struct thread *apply_namespaces(struct machine *machine, const struct record *record)
{
	struct cursor body = record__body(record);
	s32 pid = cursor__u32(&body);
	s32 tid = cursor__u32(&body);

	return body.overrun ? NULL : threads__get(machine->threads, pid, tid);
}

/* An ID is never used again, and a cgroup cannot be renamed. */
static void apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 id = cursor__u64(&body);
	const char *path = cursor__string(&body);

	if (path && !table__find(&machine->cgroups, &id))
		*(char **)table__get(&machine->cgroups, &id, NULL) = xstrdup(path);
}

const char *machine__cgroup(struct machine *machine, u64 id)
{
	char **path = table__get(&machine->cgroups, &id, NULL);

	return *path = *path ?: id ? xasprintf("[cgroup %llu]", id) : xstrdup("[unknown]");
}

static struct thread *apply_sample(struct machine *machine, const struct record *record)
{
	struct thread *thread = threads__get(machine->threads, record->pid, record->tid);

	if (record__cpumode(record) == PERF_RECORD_MISC_USER)
		thread__finish_exec(thread);
	return thread;
}

bool machine__apply(struct machine *machine, const struct record *record,
		    const struct thread **thread)
{
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		*thread = apply_sample(machine, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		*thread = apply_mmap(machine, record);
		break;
	case PERF_RECORD_COMM:
		*thread = apply_comm(machine, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*thread = apply_task(machine, record);
		break;
	case PERF_RECORD_NAMESPACES:
		*thread = apply_namespaces(machine, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		*thread = threads__get(machine->threads, record->pid, record->tid);
		break;
	default:
		if (record->header->type == PERF_RECORD_CGROUP)
			apply_cgroup(machine, record);
		*thread = record->tid == -1 ?
				  NULL :
				  threads__get(machine->threads, record->pid, record->tid);
		return true;
	}
	return *thread;
}

void machine__sweep(struct machine *machine)
{
	struct names mapping_names = {};

	space__keep(machine->kernel, &mapping_names);
	if (machine->guest_kernel)
		space__keep(machine->guest_kernel, &mapping_names);
	threads__sweep(machine->threads, &mapping_names);
	names__exit(&machine->mapping_names);
	machine->mapping_names = mapping_names;
	binaries__sweep(machine->binaries);
}
