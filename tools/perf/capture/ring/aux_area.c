// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring/aux_area.h"

#include <sys/mman.h>
#include <unistd.h>

#include "event/put.h"
#include "perfdata/branch_trace.h"

/* It fits in a record, and cuts no branch in two. */
#define PIECE_SIZE (2048 * BRANCH_RECORD_SIZE)

int aux_area__map(struct aux_area *area, struct ring *ring, int fd, u64 size, bool overwrites)
{
	u64 offset = getpagesize() + ring->size;
	void *memory;

	ring->control->aux_offset = offset;
	ring->control->aux_size = size;

	/* A writable mapping tells the kernel not to overwrite what we have not read. */
	memory = mmap(NULL, size, overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		      offset);
	if (memory == MAP_FAILED)
		return -1;
	*area = (struct aux_area){ .data = memory, .size = size, .is_overwritten = overwrites };
	return 0;
}

void aux_area__unmap(struct aux_area *area)
{
	if (area->data)
		munmap((void *)area->data, area->size);
	area->data = NULL;
}

static void put_bytes(struct out *out, const struct aux_area *area, u64 position, size_t size)
{
	size_t start = position & (area->size - 1);
	size_t before_wrap = min_u64(size, area->size - start);

	out__bytes(out, area->data + start, before_wrap);
	out__bytes(out, area->data, size - before_wrap);
}

/* Makes as many records as the bytes need. The flags are about their end, so the last gets those. */
static void put_filled(struct out *out, const struct aux_area *area, struct aux_fields rest,
		       struct cursor trailer)
{
	do {
		size_t start = put__begin_record(out, PERF_RECORD_AUX, 0);
		struct aux_fields piece = rest;

		if (rest.size > PIECE_SIZE)
			piece = (struct aux_fields){ rest.offset, PIECE_SIZE, AUX_FLAG_CONTINUES };
		out__bytes(out, &piece, sizeof(piece));
		put_bytes(out, area, piece.offset, piece.size);
		out__repeat(out, 0, align_up(piece.size, sizeof(u64)) - piece.size);
		out__bytes(out, trailer.at, trailer.left);
		put__end_record(out, start);
		rest.offset += piece.size;
		rest.size -= piece.size;
	} while (rest.size);
}

/* Gives the end of the bytes that the records speak of, or 0. */
static u64 fill_records(struct aux_area *area, struct ring_contents *contents)
{
	struct cursor rest = cursor__over(contents->records, contents->size);
	const struct perf_event_header *header;
	struct out filled = OUT_MEMORY;
	u64 end = 0;

	while ((header = cursor__take(&rest, sizeof(*header)))) {
		struct cursor body = cursor__split(&rest, header->size - sizeof(*header));
		struct aux_fields fields;

		if (header->type != PERF_RECORD_AUX) {
			out__bytes(&filled, header, sizeof(*header) + body.left);
			continue;
		}
		cursor__copy(&body, &fields, sizeof(fields));
		fields.size = min_u64(fields.size, area->size);
		put_filled(&filled, area, fields, body);
		area->stalled = fields.flags & PERF_AUX_FLAG_TRUNCATED;
		end = fields.offset + fields.size;
	}
	free(contents->records);
	contents->records = filled.bytes;
	contents->size = filled.size;
	return end;
}

struct ring_contents aux_area__empty(struct aux_area *area, struct ring *ring,
				     enum ring_keeping keeping)
{
	/* A record comes before the head that covers it, so up to here all are in the ring, or lost. */
	u64 tail = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	struct ring_contents contents = ring__empty(ring, keeping);

	if (area->is_overwritten)
		return contents;
	if (contents.records)
		tail = max_u64(tail, fill_records(area, &contents));

	/* The record that told of a truncation may be among those that we did not see. */
	area->stalled |= contents.was_full || contents.dropped;

	/* Pairs with the kernel's read of the tail before it overwrites data. */
	__atomic_store_n(&ring->control->aux_tail, tail, __ATOMIC_SEQ_CST);
	return contents;
}

/* Intel's driver gives only the place in the area. It has been round if the area's end has been written. */
static bool has_wrapped(const struct aux_area *area, u64 head)
{
	u64 start = max_u64(head, excess(area->size, getpagesize()));

	while (start < area->size && !area->data[start])
		start++;
	return head >= area->size || start < area->size;
}

u64 aux_area__copy_latest(const struct aux_area *area, const struct ring *ring, u64 most,
			  struct out *out)
{
	u64 head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE), size;

	if (head < area->size && has_wrapped(area, head))
		head += area->size;
	size = min_u64(min_u64(head, area->size), most);
	put_bytes(out, area, head - size, size);
	return head - size;
}
