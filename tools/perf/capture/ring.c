// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

/* More than any record of the rings whose overflow must be noticed at once. */
#define FULL_MARGIN 1024

int ring__map(struct ring *ring, int fd, u64 size)
{
	size_t page = getpagesize();
	u8 *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -1;
	*ring = (struct ring){ (struct perf_event_mmap_page *)memory, memory + page, size };
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	ring->control = NULL;
}

static void copy_out(const struct ring *ring, u64 position, void *to, size_t size)
{
	size_t start = position & (ring->size - 1);
	size_t before_wrap = min_u64(size, ring->size - start);

	memcpy(to, ring->data + start, before_wrap);
	memcpy((u8 *)to + before_wrap, ring->data, size - before_wrap);
}

static u64 count_records(const struct ring *ring, u64 position, u64 end)
{
	struct perf_event_header header;
	u64 count = 0;

	for (; position < end; position += max_u64(header.size, sizeof(header))) {
		u64 records = 1;

		copy_out(ring, position, &header, sizeof(header));
		if (header.type == PERF_RECORD_LOST)
			copy_out(ring, position + sizeof(header) + sizeof(u64), &records,
				 sizeof(records));
		count += records;
	}
	return count;
}

struct ring_contents ring__empty(struct ring *ring, bool keep)
{
	/* Pairs with the write barrier before the kernel publishes the head. */
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->data_tail;
	struct ring_contents contents = {};

	if (head == tail)
		return contents;
	if (keep) {
		contents.size = head - tail;
		contents.records = xmalloc(contents.size);
		copy_out(ring, tail, contents.records, contents.size);
	} else {
		contents.dropped = count_records(ring, tail, head);
	}

	/*
	 * Pairs with the kernel's read of the tail before it overwrites data. Up to this store the
	 * ring could still fill, so the head is read again after it.
	 */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
	contents.was_full = head - tail + FULL_MARGIN > ring->size;
	return contents;
}
