// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/attach.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/table.h"
#include "capture/open/markers.h"
#include "host/proc_task.h"

/* A thread inherits early in clone(), and shows in /proc only at the end of it. */
#define CLONE_US 1000
#define PATIENCE_NS (5 * NSEC_PER_SEC)

struct attachment {
	const struct target *target;
	const struct attach_ops *ops;
	struct markers *markers; /* NULL in the first attempt */
	struct table opened; /* the set of threads with events of their own */
	u64 deadline_ns;
};

static void list_unopened(const struct attachment *attachment, struct id_list *unopened)
{
	struct id_list threads __cleanup(id_list__exit) = {};

	vec__for_each(&attachment->target->processes, pid)
		proc_task__add_threads(&threads, *pid);
	vec__for_each(&attachment->target->threads, tid)
		id_list__add(&threads, *tid);
	vec__for_each(&threads, tid) {
		if (!table__find(&attachment->opened, &(u64){ *tid }))
			id_list__add(unopened, *tid);
	}
}

static int open_thread(struct attachment *attachment, s32 tid, struct error *err)
{
	*(u64 *)table__get(&attachment->opened, &(u64){ tid }, NULL) = true;
	if (attachment->markers)
		markers__place(attachment->markers, tid, MARKER_BEFORE);
	if (attachment->ops->open(attachment->ops->context, tid, err))
		return -1;
	if (attachment->markers)
		markers__place(attachment->markers, tid, MARKER_AFTER);
	return 0;
}

/* Starts afresh, with the threads that there are now. */
static int open_all(struct attachment *attachment, struct error *err)
{
	struct id_list threads __cleanup(id_list__exit) = {};

	attachment->ops->close(attachment->ops->context, -1);
	table__exit(&attachment->opened);
	list_unopened(attachment, &threads);
	vec__for_each(&threads, tid) {
		if (open_thread(attachment, *tid, err))
			return -1;
	}
	return 0;
}

static bool can_go_on(const struct attachment *attachment)
{
	return markers__are_reliable(attachment->markers) &&
	       clock__now(CLOCK_MONOTONIC) < attachment->deadline_ns;
}

/* Silence from the markers means something only once the thread has run. */
static enum heritage await_heritage(const struct attachment *attachment, s32 tid, s32 *ancestor)
{
	struct proc_task task;

	while (markers__heritage(attachment->markers, tid, ancestor) != HERITAGE_ALL &&
	       proc_task__read(tid, &task) && !task.has_run && can_go_on(attachment))
		usleep(CLONE_US / 10);
	return markers__heritage(attachment->markers, tid, ancestor);
}

/* Gives 1 if the new thread was born with all the events, 0 if it took more than that, or -1. */
static int cover_newcomer(struct attachment *attachment, s32 tid, struct error *err)
{
	s32 ancestor = -1;

	switch (await_heritage(attachment, tid, &ancestor)) {
	case HERITAGE_ALL:
		return 1;
	case HERITAGE_PART:
		if (!proc_task__is_alive(tid))
			return 0;
		attachment->ops->close(attachment->ops->context, ancestor);
		markers__remove(attachment->markers, ancestor);
		if (open_thread(attachment, ancestor, err))
			return -1;
		break;
	case HERITAGE_NONE:
		break;
	}
	return open_thread(attachment, tid, err);
}

/* Gives 1 if every thread had the events already, for then so will all that they start. */
static int cover_newcomers(struct attachment *attachment, struct error *err)
{
	struct id_list newcomers __cleanup(id_list__exit) = {};
	int settled = 1;

	usleep(CLONE_US);
	list_unopened(attachment, &newcomers);
	if (!attachment->markers)
		return !newcomers.count;
	for (size_t i = 0; i < newcomers.count && settled >= 0; i++) {
		int covered = cover_newcomer(attachment, newcomers.items[i], err);

		if (covered < 1)
			settled = covered;
	}
	return settled;
}

static bool attach_with_markers(struct attachment *attachment)
{
	struct error ignored; /* what is not the markers' fault comes up again without them */
	int settled;

	attachment->markers = markers__new(&attachment->target->cpus);
	settled = open_all(attachment, &ignored);
	while (!settled && can_go_on(attachment))
		settled = cover_newcomers(attachment, &ignored);
	if (!can_go_on(attachment))
		settled = 0;
	markers__delete(attachment->markers);
	attachment->markers = NULL;
	return settled > 0;
}

static int attach(struct attachment *attachment, struct notes *notes, struct error *err)
{
	if (open_all(attachment, err))
		return -1;
	if (attachment->target->no_inherit || cover_newcomers(attachment, err))
		return 0;
	attachment->deadline_ns = clock__now(CLOCK_MONOTONIC) + PATIENCE_NS;
	if (attach_with_markers(attachment))
		return 0;
	notes__add(
		notes,
		"threads were starting faster than we could attach to them, so a few may be missed.\n"
		"To be sure of all, run the program under faultline or use -a.");
	return open_all(attachment, err);
}

int attach__threads(const struct target *target, const struct attach_ops *ops, struct notes *notes,
		    struct error *err)
{
	struct attachment attachment = { .target = target, .ops = ops };
	int result;

	table__init(&attachment.opened, sizeof(u64), sizeof(u64));
	result = attach(&attachment, notes, err);
	table__exit(&attachment.opened);
	return result;
}
