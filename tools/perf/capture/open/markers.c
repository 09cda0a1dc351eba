// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/markers.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "capture/open/descriptor.h"

#define RING_BYTES (256 << 10)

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
	bool unreliable;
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

struct markers *markers__new(const struct id_list *cpus)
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

void markers__delete(struct markers *markers)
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

void markers__place(struct markers *markers, s32 tid, enum marker_side side)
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

void markers__remove(struct markers *markers, s32 tid)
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

enum heritage markers__heritage(struct markers *markers, s32 tid, s32 *ancestor)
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

bool markers__are_reliable(const struct markers *markers)
{
	return !markers->unreliable;
}
