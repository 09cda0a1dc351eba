// SPDX-License-Identifier: GPL-2.0-only
#include "watch/describe.h"

#include "event/encode.h"

struct description {
	struct out *out;
	struct record stamp;
	struct table processes; /* those that have been described, by pid */
};

static void describe_space(struct description *description, const struct space *space, s32 pid,
			   u16 cpumode)
{
	space__for_each(space, mapping) {
		struct mmap_record mmap = { .major = mapping->major,
					    .minor = mapping->minor,
					    .inode = mapping->inode };

		if (mapping->binary && mapping->inode)
			mmap = *binary__mapping(mapping->binary);
		mmap.pid = mmap.tid = pid;
		mmap.start = mapping->start;
		mmap.length = mapping->end - mapping->start;
		mmap.offset = mapping->offset;
		mmap.prot = mapping->prot;
		mmap.flags = mapping->flags;
		mmap.name = mapping->name;
		encode__mmap(description->out, &description->stamp, cpumode, &mmap);
	}
}

static void describe_thread(struct description *description, const struct thread *thread, s32 tid)
{
	s32 parent = tid == thread->pid ? 0 : thread->pid;

	description->stamp.pid = thread->pid;
	description->stamp.tid = tid;
	encode__task(description->out, &description->stamp, PERF_RECORD_FORK,
		     PERF_RECORD_MISC_FORK_EXEC,
		     &(struct task_record){ thread->pid, parent, tid, parent, 0 });
	encode__comm(description->out, &description->stamp,
		     &(struct comm_record){ thread->pid, tid, false, thread->comm });
}

/* A process comes before its other threads, and its leader may have exited before them. */
static void describe_task(void *context, const struct thread *thread)
{
	struct description *description = context;
	bool *is_described = table__get(&description->processes, &(u64){ thread->pid }, NULL);

	if (thread->pid <= 0)
		return;
	if (!*is_described) {
		describe_thread(description, thread, thread->pid);
		describe_space(description, thread->space, thread->pid, PERF_RECORD_MISC_USER);
	}
	if (thread->tid != thread->pid)
		describe_thread(description, thread, thread->tid);
	else if (*is_described)
		encode__comm(
			description->out, &description->stamp,
			&(struct comm_record){ thread->pid, thread->tid, false, thread->comm });
	*is_described = true;
}

void machine__describe(const struct machine *machine, const struct events *events, struct out *out)
{
	const struct event *event = events->list.items[0];
	struct description description = { out, { .event = event, .id = event->ids.items[0] }, {} };
	char **path;

	table__init(&description.processes, sizeof(u64), sizeof(bool));
	describe_space(&description, machine->kernel, -1, PERF_RECORD_MISC_KERNEL);
	table__for_each(&machine->cgroups, path) {
		if (**path == '/')
			encode__cgroup(out, &description.stamp,
				       *(const u64 *)table__key(&machine->cgroups, path), *path);
	}
	threads__visit(machine->threads, describe_task, &description);
	table__exit(&description.processes);
}
