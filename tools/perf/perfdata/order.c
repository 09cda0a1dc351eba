// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records come as long runs that are already sorted, one for each time a ring was drained. So the
 * heap holds runs rather than records, and a record is never copied.
 */
#include "perfdata/order.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/libc.h"

struct run {
	u64 time; /* of the record at @at */
	u64 sequence;
	const u8 *at, *end;
	u64 offset; /* of that record in the file */
	struct block *block;
};

struct order {
	const struct events *events;
	VEC(struct run) heap;
	struct run open; /* may still grow, and is not in the heap; absent without a block */
	u64 open_time; /* of its last record */
	u64 sequence;
	struct block *spent; /* holds the record that was given out last */
	struct record
		following; /* the one after that in its run; it has no header if there is none */
	size_t held;
};

struct block *block__new(void *bytes, size_t size)
{
	struct block block = { .bytes = bytes, .size = size, .users = 1 };

	return xmemdup(&block, sizeof(block));
}

void block__put(struct block *block)
{
	if (!block || --block->users)
		return;
	block__unmap(block);
	free(block->bytes);
	free(block);
}

/*
 * The pages are read in here, where a file that is cut short or cannot be read gives an error and
 * not a signal. The block is then left without a mapping.
 */
void block__map(struct block *block, int fd, u64 offset, u64 size)
{
	size_t skipped = offset % getpagesize();
	u8 *start = mmap(NULL, skipped + block->size, PROT_READ, MAP_SHARED, fd, offset - skipped);

	if (start == MAP_FAILED)
		return;
	block->mapped = start + skipped;
	if (madvise(start, skipped + min_u64(size, block->size), MADV_POPULATE_READ))
		block__unmap(block);
}

void block__unmap(struct block *block)
{
	size_t skipped = (size_t)block->mapped % getpagesize();

	if (block->mapped)
		munmap((u8 *)block->mapped - skipped, skipped + block->size);
	block->mapped = NULL;
}

struct order *order__new(const struct events *events)
{
	struct order *order = xcalloc(1, sizeof(*order));

	order->events = events;
	return order;
}

void order__delete(struct order *order)
{
	if (!order)
		return;
	vec__for_each(&order->heap, run)
		block__put(run->block);
	vec__exit(&order->heap);
	block__put(order->open.block);
	block__put(order->spent);
	free(order);
}

static inline bool before(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void close_run(struct order *order)
{
	size_t at = order->heap.count;

	if (!order->open.block)
		return;
	vec__add(&order->heap);
	for (; at && before(&order->open, &order->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap.items[at] = order->heap.items[(at - 1) / 2];
	order->heap.items[at] = order->open;
	order->open.block = NULL;
}

static void sift_down(struct order *order)
{
	struct run *runs = order->heap.items;

	for (size_t at = 0, child; (child = 2 * at + 1) < order->heap.count; at = child) {
		struct run parent = runs[at];

		if (child + 1 < order->heap.count && before(&runs[child + 1], &runs[child]))
			child++;
		if (!before(&runs[child], &parent))
			break;
		runs[at] = runs[child];
		runs[child] = parent;
	}
}

static inline size_t stride(const struct perf_event_header *header)
{
	return align_up(header->size, sizeof(u64));
}

void order__push(struct order *order, struct block *block, const struct record *record)
{
	const u8 *bytes = (const u8 *)record->header;
	struct run *open = &order->open;

	if (open->block != block || open->end != bytes || record->time < order->open_time) {
		close_run(order);
		*open = (struct run){ record->time, order->sequence++, bytes,
				      bytes,	    record->offset,    block };
		block->users++;
		order->held += sizeof(*open);
	}
	open->end += stride(record->header);
	order->open_time = record->time;
	order->held += stride(record->header);
}

int order__add(struct order *order, void *records, size_t size, struct error *err)
{
	struct block *block = block__new(records, size);
	struct cursor rest = cursor__over(records, size);

	while (rest.left) {
		const struct perf_event_header *header = (const void *)rest.at;
		struct record record;

		if (rest.left < sizeof(*header) || !cursor__take(&rest, stride(header)) ||
		    !record__identify(&record, header, order->events)) {
			block__put(block);
			return error__set(err, "a record is malformed, or belongs to no event.");
		}
		order__push(order, block, &record);
	}
	block__put(block);
	return 0;
}

size_t order__held(const struct order *order)
{
	return order->held;
}

bool order__next(struct order *order, u64 limit, struct record *record)
{
	struct run *run;
	size_t size;

	block__put(order->spent);
	order->spent = NULL;
	close_run(order);
	run = order->heap.items;
	if (!order->heap.count || run->time > limit)
		return false;

	if (order->following.header == (const void *)run->at)
		*record = order->following;
	else
		record__identify(record, (const void *)run->at, order->events);
	order->following.header = NULL;
	record->offset = run->offset;
	record->mapped = block__mapped(run->block, run->at);
	size = stride(record->header);
	run->at += size;
	run->offset += size;
	order->held -= size;
	if (run->at < run->end) {
		record__identify(&order->following, (const void *)run->at, order->events);
		run->time = order->following.time;
	} else {
		order->spent = run->block;
		order->held -= sizeof(*run);
		*run = order->heap.items[--order->heap.count];
	}
	sift_down(order);
	return true;
}
