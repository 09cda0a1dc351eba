// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/scanner.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/file.h"
#include "event/sample.h"
#include "perfdata/features.h"
#include "perfdata/swap.h"

/* A block that is read should stay in the CPU's cache, and one that is mapped should save calls. */
#define READ_BLOCK_SIZE (256 * 1024UL)
#define MAPPED_BLOCK_SIZE MIB
#define HEADER_SIZE sizeof(struct perf_event_header)

/* Nearly every sample has no more than this before and after the contents of its user stack. */
#define SAMPLE_HEAD 384
#define SAMPLE_TAIL 48

/* The bytes from @at to @end have not been used yet. */
struct window {
	struct block *block;
	size_t at, end;
};

struct scanner {
	struct input *input;
	bool swapped, ended, maps;
	u64 offset; /* of the start of @file */
	struct window file, inflated;
	struct window aligned; /* copies of the records that were not */

	/* Blocks are used again, since fresh memory costs more in page faults than reading does. */
	VEC(struct block *) pool;
	size_t pinned;

	struct out *chunk; /* or NULL */
	bool has_trace; /* then each record is copied, so that it does not pin a block of trace */

	ZSTD_DStream *zstd;
	ZSTD_inBuffer compressed; /* leads into @file, which waits until it is used up */
	bool inflating;
	u64 compressed_offset;
	u64 compressed_bytes, inflated_bytes;
};

struct scanner *scanner__new(struct input *input)
{
	struct scanner *scanner = xcalloc(1, sizeof(*scanner));

	scanner->input = input;
	scanner->swapped = input->recording->file.swapped;
	scanner->offset = input->start;
	return scanner;
}

void scanner__delete(struct scanner *scanner)
{
	if (!scanner)
		return;
	block__put(scanner->file.block);
	block__put(scanner->inflated.block);
	block__put(scanner->aligned.block);
	vec__for_each(&scanner->pool, block)
		block__put(*block);
	vec__exit(&scanner->pool);
	ZSTD_freeDStream(scanner->zstd);
	free(scanner);
}

void scanner__keep_chunks(struct scanner *scanner, struct out *chunk)
{
	scanner->chunk = chunk;
}

void scanner__leave_stacks_in_file(struct scanner *scanner)
{
	if (!scanner->input->whole_size || scanner->swapped || scanner->zstd)
		return;
	vec__for_each(&scanner->input->recording->events.list, event)
		scanner->maps |= !!((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER);
	if (scanner->maps)
		file__survive_truncation();
}

bool scanner__has_ended(const struct scanner *scanner)
{
	return scanner->ended;
}

size_t scanner__take_pinned(struct scanner *scanner)
{
	size_t pinned = scanner->pinned;

	scanner->pinned = 0;
	return pinned;
}

static struct block *take_block(struct scanner *scanner, size_t size)
{
	struct block *idle = NULL;

	scanner->pinned = 0;
	vec__for_each(&scanner->pool, block) {
		if ((*block)->users > 1) {
			scanner->pinned += (*block)->size;
			continue;
		}
		block__unmap(*block);
		if (!idle && (*block)->size == size)
			idle = *block;
	}
	if (!idle) {
		idle = block__new(xcalloc(1, size), size);
		vec__push(&scanner->pool, idle);
	}
	idle->users++;
	return idle;
}

static inline size_t window__size(const struct window *window)
{
	return window->end - window->at;
}

/* Makes room for the window to grow to @size bytes, by sliding it to a new block if need be. */
static void make_room(struct scanner *scanner, struct window *window, size_t size)
{
	bool maps = scanner->maps && window == &scanner->file;
	struct block *old = window->block;

	if (old && window->at + size <= old->size)
		return;
	window->block = take_block(scanner, maps ? MAPPED_BLOCK_SIZE : READ_BLOCK_SIZE);
	if (old)
		memcpy(window->block->bytes, old->bytes + window->at, window__size(window));
	window->end -= window->at;
	window->at = 0;
	block__put(old);
	if (maps)
		block__map(window->block, scanner->input->fd, scanner->offset,
			   scanner->input->end - scanner->offset);
}

static __printf(3, 4) bool stop(struct scanner *scanner, u64 offset, const char *format, ...)
{
	struct out problem __cleanup(out__exit) = OUT_MEMORY;
	va_list arguments;

	if (scanner->ended)
		return false;
	scanner->ended = true;
	va_start(arguments, format);
	out__vformat(&problem, format, arguments);
	va_end(arguments);
	notes__damage(
		scanner->input->notes,
		"%s %s at offset %llu. The records before that are used, and the rest is lost.",
		scanner->input->name, out__terminate(&problem), offset);
	return false;
}

u64 scanner__spool(struct scanner *scanner)
{
	const struct window *window = &scanner->file;
	struct input *input = scanner->input;

	if (input__spool(input, scanner->offset, window->block->bytes + window->at,
			 window__size(window)))
		stop(scanner, scanner->offset, "cannot be copied to %s (%m)",
		     input__spool_folder());
	return scanner->offset;
}

/* Fills the bytes from @start to @end of the file's window from the mapping of its block. */
static inline void copy_mapped(const struct window *window, size_t start, size_t end)
{
	memcpy(window->block->bytes + window->at + start,
	       window->block->mapped + window->at + start, end - start);
}

/* Copies the two ends of a record. Returns true if all that lies between them is a user stack. */
static bool copy_around_stack(const struct scanner *scanner, size_t size)
{
	const struct window *window = &scanner->file;
	const u8 *bytes = window->block->bytes + window->at;
	const struct perf_event_header *header = (const void *)bytes;
	struct record record;
	struct sample sample;

	if (size <= SAMPLE_HEAD + SAMPLE_TAIL || window__size(window) != HEADER_SIZE ||
	    window->at % sizeof(u64) || header->type != PERF_RECORD_SAMPLE)
		return false;
	/* The next record is likely to have the same size, so its tail and the head after it follow. */
	for (size_t at = size - SAMPLE_TAIL; at < size + SAMPLE_HEAD; at += CACHE_LINE_SIZE)
		__builtin_prefetch(window->block->mapped + window->at + size + at);
	copy_mapped(window, HEADER_SIZE, SAMPLE_HEAD);
	copy_mapped(window, size - SAMPLE_TAIL, size);
	/* The word before a stack gives the room that it has in the record. */
	return record__identify(&record, header, &scanner->input->recording->events) &&
	       sample__decode(&sample, &record) && sample.user_stack &&
	       sample.user_stack <= bytes + SAMPLE_HEAD &&
	       sample.user_stack + ((const u64 *)sample.user_stack)[-1] >=
		       bytes + size - SAMPLE_TAIL;
}

static bool copy_more(struct scanner *scanner, size_t size)
{
	struct window *window = &scanner->file;
	size_t left = min_u64(scanner->input->end - scanner->offset, size);

	if (left < size || !copy_around_stack(scanner, size))
		copy_mapped(window, window__size(window), left);
	window->end = window->at + left;
	return left == size;
}

/* False if the input ends before the window holds @size bytes. */
static bool read_more(struct scanner *scanner, size_t size)
{
	struct window *window = &scanner->file;

	make_room(scanner, window, size);
	if (window->block->mapped)
		return copy_more(scanner, size);
	if (scanner->maps &&
	    lseek(scanner->input->fd, scanner->offset + window__size(window), SEEK_SET) < 0)
		return stop(scanner, scanner->offset, "cannot be read (%m)");
	while (window__size(window) < size) {
		u64 unread = scanner->input->end - scanner->offset - window__size(window);
		ssize_t got = TEMP_FAILURE_RETRY(
			read(scanner->input->fd, window->block->bytes + window->end,
			     min_u64(window->block->size - window->end, unread)));

		if (got < 0)
			return stop(scanner, scanner->offset, "cannot be read (%m)");
		if (!got)
			return false;
		window->end += got;
	}
	return true;
}

static bool stop_inflating(struct scanner *scanner, size_t zstd_error)
{
	if (ZSTD_getErrorCode(zstd_error) == ZSTD_error_frameParameter_windowTooLarge)
		return stop(scanner, scanner->compressed_offset,
			    "needs a zstd window beyond the limit of %llu MiB",
			    (1UL << INFLATION_WINDOW_LOG) / MIB);
	return stop(scanner, scanner->compressed_offset, "cannot be decompressed");
}

/* False if the next compressed record is needed before the window holds @size bytes. */
static bool inflate_more(struct scanner *scanner, size_t size)
{
	struct window *window = &scanner->inflated;

	make_room(scanner, window, size);
	while (window__size(window) < size) {
		ZSTD_outBuffer to = { window->block->bytes, window->block->size, window->end };
		size_t result;

		if (!scanner->inflating)
			return false;
		result = ZSTD_decompressStream(scanner->zstd, &to, &scanner->compressed);
		if (ZSTD_isError(result))
			return stop_inflating(scanner, result);
		scanner->inflated_bytes += to.pos - window->end;
		if (scanner->inflated_bytes >
		    INFLATION_FREE + INFLATION_MAX * scanner->compressed_bytes)
			return stop(
				scanner, scanner->compressed_offset,
				"decompresses to more than %d times its size, which is the limit,",
				INFLATION_MAX);
		window->end = to.pos;
		scanner->inflating =
			scanner->compressed.pos < scanner->compressed.size || to.pos == to.size;
	}
	return true;
}

static inline bool fill(struct scanner *scanner, struct window *window, size_t size)
{
	if (likely(window__size(window) >= size))
		return true;
	return window == &scanner->file ? read_more(scanner, size) : inflate_more(scanner, size);
}

static void align_record(struct scanner *scanner, struct scanned *record, const u8 *bytes,
			 size_t size)
{
	struct window *window = &scanner->aligned;

	make_room(scanner, window, align_up(size, sizeof(u64)));
	record->header = memcpy(window->block->bytes + window->at, bytes, size);
	record->block = window->block;
	window->at = window->end += align_up(size, sizeof(u64));
}

static inline bool take_record(struct scanner *scanner, struct window *window,
			       struct scanned *record)
{
	struct cursor header;
	const u8 *bytes;
	u16 size;

	if (!fill(scanner, window, HEADER_SIZE))
		return false;
	header = cursor__over(window->block->bytes + window->at, HEADER_SIZE);
	header.swapped = scanner->swapped;
	cursor__take(&header, offsetof(struct perf_event_header, size));
	size = cursor__u16(&header);
	if (unlikely(size < HEADER_SIZE))
		return stop(scanner, record->offset,
			    input__has_changed(scanner->input) ? "is cut short or rewritten" :
								 "has a record of impossible size");
	if (!fill(scanner, window, size))
		return false;

	bytes = window->block->bytes + window->at;
	if (likely(window->at % sizeof(u64) == 0) && !scanner->has_trace) {
		record->header = (const void *)bytes;
		record->block = window->block;
	} else {
		align_record(scanner, record, bytes, size);
	}
	window->at += size;
	if (unlikely(scanner->swapped))
		record__swap((struct perf_event_header *)record->header,
			     &scanner->input->recording->events);
	return true;
}

/* Steps over the @size bytes that follow @record without being part of it. @to may be NULL. */
static bool take_payload(struct scanner *scanner, struct scanned *record, u64 size, struct out *to)
{
	struct window *window = &scanner->file;

	if (record->block == window->block)
		align_record(scanner, record, (const u8 *)record->header, record->header->size);
	while (size) {
		size_t step;

		if (!fill(scanner, window, min_u64(size, RECORD_SIZE_MAX)))
			return stop(scanner, record->offset, "is cut short");
		step = min_u64(size, window__size(window));
		if (to)
			out__bytes(to, window->block->bytes + window->at, step);
		window->at += step;
		scanner->offset += step;
		size -= step;
	}
	return true;
}

static bool take_tracing_data(struct scanner *scanner, struct scanned *record, u32 size)
{
	struct out bytes = OUT_MEMORY;

	if (size > FEATURE_SIZE_MAX)
		return stop(scanner, record->offset,
			    "has tracing data beyond the limit of %llu MiB",
			    FEATURE_SIZE_MAX / MIB);
	if (!take_payload(scanner, record, size, &bytes)) {
		out__exit(&bytes);
		return false;
	}
	features__keep(scanner->input->recording, FEATURE_TRACING_DATA, bytes.bytes, bytes.size);
	return true;
}

static bool take_chunk(struct scanner *scanner, struct scanned *record, u64 size)
{
	scanner->has_trace = true;
	if (scanner->chunk && size > CHUNK_MAX)
		return stop(scanner, record->offset,
			    "has a piece of trace beyond the limit of %llu MiB", CHUNK_MAX / MIB);
	if (scanner->chunk)
		scanner->chunk->size = 0;
	return take_payload(scanner, record, size, scanner->chunk);
}

/* One zstd stream runs on through all the compressed records. */
static bool start_inflating(struct scanner *scanner, const struct scanned *record,
			    struct cursor body)
{
	if (record->header->type == RECORD_COMPRESSED2)
		body = cursor__split(&body, cursor__u64(&body));
	if (body.overrun)
		return stop(scanner, record->offset, "cannot be decompressed");
	if (!scanner->zstd) {
		scanner->zstd = ZSTD_createDStream();
		if (!scanner->zstd)
			out_of_memory();
		ZSTD_DCtx_setParameter(scanner->zstd, ZSTD_d_windowLogMax, INFLATION_WINDOW_LOG);
	}
	scanner->compressed = (ZSTD_inBuffer){ body.at, body.left, 0 };
	scanner->compressed_offset = record->offset;
	scanner->compressed_bytes += body.left;
	scanner->inflating = body.left;
	return true;
}

/* Deals with the records of perf's that decide what the next bytes are. */
static bool follow(struct scanner *scanner, struct scanned *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = cursor__over(header + 1, header->size - HEADER_SIZE);

	body.swapped = scanner->swapped;
	switch (header->type) {
	case RECORD_AUXTRACE:
		return take_chunk(scanner, record, cursor__u64(&body));
	case RECORD_TRACING_DATA:
		return take_tracing_data(scanner, record, cursor__u32(&body));
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		/* Not from a copy, whose block may be used again while the stream is read. */
		body.at = scanner->file.block->bytes + scanner->file.at - body.left;
		return start_inflating(scanner, record, body);
	default:
		return true;
	}
}

static bool end_of_input(struct scanner *scanner)
{
	u64 end = scanner->input->end;

	if (window__size(&scanner->file) || (end != U64_MAX && scanner->offset < end))
		return stop(scanner, scanner->offset, "is cut short");
	if (window__size(&scanner->inflated))
		return stop(scanner, scanner->compressed_offset, "is cut short");
	scanner->ended = true;
	return false;
}

bool scanner__next(struct scanner *scanner, struct scanned *record)
{
	record->offset = scanner->compressed_offset;
	if (scanner->zstd && !scanner->ended && take_record(scanner, &scanner->inflated, record))
		return true;
	if (scanner->ended)
		return false;
	record->offset = scanner->offset;
	if (!take_record(scanner, &scanner->file, record))
		return end_of_input(scanner);
	scanner->offset += record->header->size;
	return likely(record->header->type < RECORD_FIRST_USER_TYPE) || follow(scanner, record);
}
