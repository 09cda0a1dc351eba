// SPDX-License-Identifier: GPL-2.0-only
#include "auxtrace/queue.h"

#include <unistd.h>

#include "base/numbering.h"

#define PADDING 8
#define PEEK_SIZE 16

/* Two snapshots overlap if at least this much of the end of one is the start of the other. */
#define LEAST_OVERLAP 64
#define MOST_OVERLAP_TRIES 16

struct chunks {
	struct trace_chunk *items;
	size_t count, capacity;
};

struct building {
	const struct queue_plan *plan;
	struct trace_queues *queues;
	VEC(struct chunks) chunks; /* by queue */
	VEC(u64) ends; /* by queue: the offset after its last fragment */
	struct table by_owner; /* from a CPU and a thread to a queue */
};

static u8 *load(const struct trace_queue *queue, const struct trace_chunk *chunk)
{
	u8 *bytes = xcalloc(1, chunk->size + 1);

	if (pread(queue->fd, bytes, chunk->size, (off_t)chunk->file_offset) >= 0)
		return bytes;
	free(bytes);
	return NULL;
}

/* Returns how many of the first bytes of @later repeat the end of @earlier, and cuts the latter's padding. */
static u64 find_overlap(const struct trace_queue *queue, const struct trace_chunk *earlier,
			const struct trace_chunk *later, u64 *padding)
{
	bool is_feasible =
		later->size >= LEAST_OVERLAP && max_u64(earlier->size, later->size) <= CHUNK_MAX;
	u8 *first __autofree = is_feasible ? load(queue, earlier) : NULL;
	u8 *second __autofree = is_feasible ? load(queue, later) : NULL;
	const u8 *at = first, *end;

	if (!first || !second)
		return 0;
	for (*padding = 0; *padding < min_u64(PADDING - 1, earlier->size) &&
			   !first[earlier->size - 1 - *padding];)
		++*padding;
	end = first + earlier->size - *padding;
	for (int tries = 0;
	     tries < MOST_OVERLAP_TRIES && (at = memmem(at, end - at, second, LEAST_OVERLAP));
	     tries++, at++) {
		if ((u64)(end - at) <= later->size && !memcmp(at, second, end - at))
			return end - at;
	}
	return 0;
}

static void add_whole_chunks(struct trace_queue *queue, const struct chunks *chunks,
			     bool is_snapshot)
{
	vec__for_each(chunks, chunk) {
		struct trace_span span = { chunk->file_offset, chunk->size,
					   .due = DUE_LAST,    .reference = chunk->reference,
					   .pid = -1,	       .tid = queue->tid };
		u64 overlap = 0, padding = 0;

		if (chunk != chunks->items && is_snapshot) {
			overlap = find_overlap(queue, chunk - 1, chunk, &padding);
			span.continues = overlap;
		} else if (chunk != chunks->items) {
			span.continues = chunk[-1].offset + chunk[-1].size == chunk->offset;
			span.follows_loss = !span.continues;
		}
		if (overlap)
			vec__last(&queue->spans)->size =
				excess(vec__last(&queue->spans)->size, padding);
		span.file_offset += overlap;
		span.size -= overlap;
		vec__push(&queue->spans, span);
	}
}

/* Returns the first chunk that ends after @offset. */
static size_t find_chunk(const struct chunks *chunks, u64 offset)
{
	size_t low = 0, high = chunks->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (chunks->items[middle].offset + chunks->items[middle].size <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool starts_segment(const struct building *building, const struct trace_queue *queue,
			   const struct trace_span *span)
{
	u8 bytes[PEEK_SIZE];
	ssize_t got = pread(queue->fd, bytes, sizeof(bytes), (off_t)span->file_offset);

	return got < 0 || building->plan->starts_segment(bytes, got);
}

/* No byte is taken twice, so that the spans cannot outgrow the file. */
static void add_fragment(struct building *building, u32 number,
			 const struct trace_fragment *fragment)
{
	struct trace_queue *queue = &building->queues->items[number];
	const struct chunks *chunks = &building->chunks.items[number];
	u64 *done = &building->ends.items[number], end = fragment->offset + fragment->size;
	bool is_first = true;

	for (size_t i = find_chunk(chunks, max_u64(fragment->offset, *done)); i < chunks->count;
	     i++) {
		const struct trace_chunk *chunk = &chunks->items[i];
		u64 start = max_u64(max_u64(fragment->offset, *done), chunk->offset);
		u64 stop = min_u64(end, chunk->offset + chunk->size);
		struct trace_span span = { chunk->file_offset + (start - chunk->offset),
					   stop - start,
					   .due = fragment->time ?: DUE_LAST,
					   .reference = chunk->reference,
					   .flags = fragment->flags,
					   .pid = fragment->pid,
					   .tid = fragment->tid };

		if (start >= stop)
			return;
		span.continues = queue->spans.count && start == *done &&
				 (!is_first || !starts_segment(building, queue, &span));
		span.follows_loss =
			start != *done && queue->spans.count && !building->plan->is_snapshot;
		vec__push(&queue->spans, span);
		*done = stop;
		is_first = false;
	}
}

static void sort_chunks(struct building *building, const struct recording *recording)
{
	vec__for_each(&recording->file.trace.chunks, chunk) {
		s32 tid = chunk->cpu < 0 ? chunk->tid : -1;
		struct chunks *chunks;
		u32 number;

		if (numbering__get(&building->by_owner, chunk->cpu, tid, &number)) {
			vec__push(building->queues,
				  { .fd = recording->file.fd, .cpu = chunk->cpu, .tid = tid });
			vec__add(&building->chunks);
			vec__add(&building->ends);
		}
		chunks = &building->chunks.items[number];
		if (chunks->count &&
		    vec__last(chunks)->offset + vec__last(chunks)->size - chunk->offset < PADDING)
			vec__last(chunks)->size = excess(chunk->offset, vec__last(chunks)->offset);
		vec__push(chunks, *chunk);
	}
}

static void add_fragments(struct building *building, const struct trace_index *index)
{
	vec__for_each(&index->fragments, fragment) {
		const u32 *number =
			table__find(&building->by_owner, &(struct pair){ fragment->cpu, -1 });

		number = number ?:
				  table__find(&building->by_owner,
					      &(struct pair){ -1, fragment->tid });
		if (number)
			add_fragment(building, *number, fragment);
	}
}

/* A segment is due when the last of its spans is. */
static void spread_due_times(struct trace_queue *queue)
{
	for (size_t i = queue->spans.count; i-- > 1;) {
		if (queue->spans.items[i].continues)
			queue->spans.items[i - 1].due = queue->spans.items[i].due;
	}
}

void trace_queues__init(struct trace_queues *queues, const struct recording *recording,
			const struct queue_plan *plan)
{
	struct building building = { .plan = plan, .queues = queues };

	*queues = (struct trace_queues){};
	numbering__init(&building.by_owner);
	sort_chunks(&building, recording);
	if (plan->starts_segment)
		add_fragments(&building, &recording->file.trace);
	for (size_t i = 0; i < building.chunks.count; i++) {
		if (!queues->items[i].spans.count)
			add_whole_chunks(&queues->items[i], &building.chunks.items[i],
					 plan->is_snapshot);
		spread_due_times(&queues->items[i]);
		vec__exit(&building.chunks.items[i]);
	}
	vec__exit(&building.chunks);
	vec__exit(&building.ends);
	table__exit(&building.by_owner);
}

void trace_queues__exit(struct trace_queues *queues)
{
	vec__for_each(queues, queue)
		vec__exit(&queue->spans);
	vec__exit(queues);
}

void trace_queue__rewind_segment(struct trace_queue *queue)
{
	queue->at = queue->first;
	queue->used = 0;
}

const struct trace_span *trace_queue__open_next(struct trace_queue *queue)
{
	size_t next = queue->is_open ? queue->at + 1 : 0;

	while (next < queue->spans.count && queue->spans.items[next].continues)
		next++;
	if (next >= queue->spans.count)
		return NULL;
	queue->is_open = true;
	queue->first = next;
	trace_queue__rewind_segment(queue);
	return &queue->spans.items[next];
}

size_t trace_queue__read(struct trace_queue *queue, u8 *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const struct trace_span *span = &queue->spans.items[queue->at];
		size_t wanted = min_u64(size - done, span->size - queue->used);
		ssize_t got = (ssize_t)wanted;

		if (!wanted && (queue->at + 1 == queue->spans.count || !span[1].continues))
			break;
		if (!wanted) {
			queue->at++;
			queue->used = 0;
			continue;
		}
		if (span->bytes)
			memcpy(bytes + done, span->bytes + queue->used, wanted);
		else
			got = pread(queue->fd, bytes + done, wanted,
				    (off_t)(span->file_offset + queue->used));
		if (got <= 0)
			break;
		queue->used += got;
		done += got;
	}
	return done;
}
