// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/attach.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/table.h"
#include "capture/open/descriptor.h"
#include "host/proc_task.h"

/* A thread inherits early in clone(), and shows in /proc only at the end of it. */
#define CLONE_US 1000
#define PATIENCE_NS (5 * NSEC_PER_SEC)

#define RING_BYTES (256 << 10)

enum marker_side {
	MARKER_BEFORE,
	MARKER_AFTER
};

enum heritage {
	HERITAGE_NONE, /* or the thread has not run yet */
	HERITAGE_PART,
	HERITAGE_ALL,
};

struct marker {
	int fd;
	s32 tid;
	enum marker_side side;
};

/* The markers of one CPU share it. It belongs to an event of our own, so that it outlives them. */
struct marker_ring {
	int fd;
	s32 cpu;
	struct perf_event_mmap_page *page;
};

struct markers {
	VEC(struct marker_ring) rings;
	struct table by_id; /* struct marker, while it is open */
	struct table seen; /* tid -> for each side, the ID of the newest marker that it has */
	size_t mapping_size;
	bool unreliable; /* a marker could not be opened, or a record was lost */
};

static int open_dummy(s32 tid, s32 cpu, bool reports)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.inherit = reports,
		.context_switch = reports,
	};

	return descriptor__open(&attr, tid, cpu, -1);
}

static struct markers *markers__new(const struct id_list *cpus)
{
	struct markers *markers = xcalloc(1, sizeof(*markers));

	table__init(&markers->by_id, sizeof(u64), sizeof(struct marker));
	table__init(&markers->seen, sizeof(u64), 2 * sizeof(u64));
	markers->mapping_size = sysconf(_SC_PAGESIZE) + RING_BYTES;
	vec__for_each(cpus, cpu) {
		int fd = open_dummy(0, *cpu, false);
		void *page = mmap(NULL, markers->mapping_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				  fd, 0);

		if (page == MAP_FAILED) {
			file__close(&fd);
			markers->unreliable = true;
			break;
		}
		vec__push(&markers->rings, { fd, *cpu, page });
	}
	return markers;
}

static void markers__delete(struct markers *markers)
{
	struct marker *marker;

	table__for_each(&markers->by_id, marker)
		close(marker->fd);
	vec__for_each(&markers->rings, ring) {
		munmap(ring->page, markers->mapping_size);
		close(ring->fd);
	}
	vec__exit(&markers->rings);
	table__exit(&markers->by_id);
	table__exit(&markers->seen);
	free(markers);
}

static void copy_word(const struct marker_ring *ring, u64 position, void *word)
{
	memcpy(word, (u8 *)ring->page + ring->page->data_offset + position % RING_BYTES,
	       sizeof(u64));
}

static void note_switch(struct markers *markers, u64 tid, u64 id)
{
	const struct marker *marker = table__find(&markers->by_id, &id);
	u64 *ids;

	if (!marker)
		return;
	ids = table__get(&markers->seen, &tid, NULL);
	ids[marker->side] = max_u64(ids[marker->side], id);
}

static void drain(struct markers *markers, const struct marker_ring *ring)
{
	/* Pairs with the kernel's barrier between a record and the head. */
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;
	u32 pid_and_tid[2];
	u64 id;

	for (u64 at = ring->page->data_tail; at < head; at += header.size) {
		copy_word(ring, at, &header);
		markers->unreliable |= header.type == PERF_RECORD_LOST;
		if (header.type != PERF_RECORD_SWITCH)
			continue;
		copy_word(ring, at + sizeof(header), pid_and_tid);
		copy_word(ring, at + sizeof(header) + sizeof(pid_and_tid), &id);
		note_switch(markers, pid_and_tid[1], id);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

static void markers__place(struct markers *markers, s32 tid, enum marker_side side)
{
	vec__for_each(&markers->rings, ring) {
		int fd = open_dummy(tid, ring->cpu, true);
		u64 id;

		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &id)) {
			markers->unreliable |= errno != ESRCH;
			file__close(&fd);
			return;
		}
		*(struct marker *)table__get(&markers->by_id, &id, NULL) =
			(struct marker){ fd, tid, side };
		drain(markers, ring);
	}
}

/* Takes away a thread's markers, and the copies that others have inherited. */
static void markers__remove(struct markers *markers, s32 tid)
{
	VEC(u64) ids = {};
	struct marker *marker;

	table__for_each(&markers->by_id, marker) {
		if (marker->tid != tid)
			continue;
		close(marker->fd);
		vec__push(&ids, *(const u64 *)table__key(&markers->by_id, marker));
	}
	vec__for_each(&ids, id)
		table__remove(&markers->by_id, id);
	vec__exit(&ids);
}

/* Returns how much @tid has inherited, and sets @ancestor to the thread whose events those are. */
static enum heritage markers__heritage(struct markers *markers, s32 tid, s32 *ancestor)
{
	const struct marker *before, *after;
	const u64 key = tid, *ids;

	vec__for_each(&markers->rings, ring)
		drain(markers, ring);
	ids = table__find(&markers->seen, &key);
	before = ids ? table__find(&markers->by_id, &ids[MARKER_BEFORE]) : NULL;
	if (!before)
		return HERITAGE_NONE;
	*ancestor = before->tid;
	after = table__find(&markers->by_id, &ids[MARKER_AFTER]);
	return after && after->tid == before->tid ? HERITAGE_ALL : HERITAGE_PART;
}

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
	return !attachment->markers->unreliable &&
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
