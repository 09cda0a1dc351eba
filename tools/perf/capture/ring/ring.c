// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/sample.h"

/* More than any record of the rings whose overflow must be noticed at once. */
#define FULL_MARGIN 1024

int ring__map(struct ring *ring, int fd, u64 size)
{
	size_t page = getpagesize();
	u8 *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -1;
	ring->control = (struct perf_event_mmap_page *)memory;
	ring->data = memory + page;
	ring->size = size;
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

static void count_records(const struct ring *ring, u64 position, u64 end,
			  struct ring_contents *contents)
{
	struct perf_event_header header;

	for (; position < end; position += max_u64(header.size, sizeof(header))) {
		u64 records = 1;

		copy_out(ring, position, &header, sizeof(header));
		if (header.type == PERF_RECORD_LOST) {
			copy_out(ring, position + sizeof(header) + sizeof(u64), &records,
				 sizeof(records));
			contents->never_written += records;
		}
		contents->dropped += records;
	}
}

/*
 * Copies a sample to @to, which may be where it is. Its stack is a size, that much room, and the
 * number of bytes used; or a size of 0 alone. Gives the new size of the record.
 */
static size_t shorten(const struct perf_event_header *header, const struct sample *sample, u64 used,
		      u8 *to)
{
	const u8 *from = (const u8 *)header;
	size_t before = sample->user_stack - from, size = header->size;
	u64 *room = (u64 *)(to + before) - 1;
	size_t after = before + ((const u64 *)sample->user_stack)[-1] + sizeof(u64);
	size_t end = before + align_up(used, sizeof(u64));

	memmove(to, from, end);
	*room = end - before;
	if (used) {
		*(u64 *)(to + end) = used;
		end += sizeof(u64);
	}
	memmove(to + end, from + after, size - after);
	((struct perf_event_header *)to)->size = end + size - after;
	return end + size - after;
}

static void copy_shortened(const struct ring *ring, u64 position, u64 end, bool strip,
			   struct ring_contents *contents)
{
	while (position < end) {
		size_t start = position & (ring->size - 1);
		struct record record = { .header = (const void *)(ring->data + start),
					 .event = ring->stack_layout };
		size_t size = max_u64(record.header->size, sizeof(*record.header));
		u8 *to = (u8 *)contents->records + contents->size;
		struct sample sample;

		if (start + size > ring->size) {
			copy_out(ring, position, to, size);
			record.header = (const void *)to;
		}
		position += size;
		if (record.header->type == PERF_RECORD_SAMPLE && sample__decode(&sample, &record) &&
		    sample.user_stack) {
			size = shorten(record.header, &sample, strip ? 0 : sample.user_stack_size,
				       to);
			contents->stripped += strip;
		} else {
			memmove(to, record.header, size);
		}
		contents->size += size;
	}
}

struct ring_contents ring__empty(struct ring *ring, enum ring_keeping keeping)
{
	/* Pairs with the write barrier before the kernel publishes the head. */
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->data_tail;
	struct ring_contents contents = {};

	if (head == tail)
		return contents;
	if (keeping == KEEP_COUNT) {
		count_records(ring, tail, head, &contents);
	} else if (ring->stack_layout) {
		contents.records = xmalloc(head - tail);
		copy_shortened(ring, tail, head, keeping == KEEP_WITHOUT_STACKS, &contents);
		contents.records = xreallocarray(contents.records, contents.size, 1);
	} else {
		contents.size = head - tail;
		contents.records = xmalloc(contents.size);
		copy_out(ring, tail, contents.records, contents.size);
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
