// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/trace_index.h"

#include <sys/stat.h>
#include <unistd.h>

#include "event/put.h"

#define BLOCK_SIZE (128 * KIB)

struct walk {
	int fd;
	u64 end;
	u8 *block;
	u64 block_offset, block_size;
	u64 *record; /* an aligned copy */
};

void trace_index__exit(struct trace_index *index)
{
	vec__for_each(&index->chunks, chunk)
		free(chunk->bytes);
	vec__exit(&index->metadata.words);
	vec__exit(&index->chunks);
	vec__exit(&index->fragments);
	vec__exit(&index->hardware_ids);
}

struct trace_chunk trace_chunk__read(const struct record *record, bool swapped)
{
	struct cursor body = record__body(record);
	struct trace_chunk chunk = { .file_offset = record->offset + record->header->size };

	body.swapped = swapped;
	chunk.size = cursor__u64(&body);
	chunk.offset = cursor__u64(&body);
	chunk.reference = cursor__u64(&body);
	chunk.area = cursor__u32(&body);
	chunk.tid = (s32)cursor__u32(&body);
	chunk.cpu = (s32)cursor__u32(&body);
	chunk.pid = (s32)cursor__u32(&body);
	return chunk;
}

void trace_chunk__put_record(struct out *out, const struct trace_chunk *chunk)
{
	size_t start = put__begin_record(out, RECORD_AUXTRACE, 0);

	put__u64(out, chunk->size);
	put__u64(out, chunk->offset);
	put__u64(out, chunk->reference);
	put__u32(out, chunk->area);
	put__u32(out, chunk->tid);
	put__u32(out, chunk->cpu);
	put__u32(out, chunk->pid);
	put__end_record(out, start);
}

static bool copy_bytes(struct walk *walk, u64 offset, size_t size)
{
	if (offset > walk->end || size > walk->end - offset)
		return false;
	if (offset < walk->block_offset || offset + size > walk->block_offset + walk->block_size) {
		ssize_t got = pread(walk->fd, walk->block, BLOCK_SIZE, (off_t)offset);

		walk->block_offset = offset;
		walk->block_size = got < 0 ? 0 : got;
		if (size > walk->block_size)
			return false;
	}
	memcpy(walk->record, walk->block + (offset - walk->block_offset), size);
	return true;
}

/* Returns the record at @offset, with only its header in our byte order; or NULL. */
static const struct perf_event_header *read_record(struct walk *walk, u64 offset, bool swapped)
{
	struct cursor bytes = cursor__over(walk->record, sizeof(struct perf_event_header));
	struct perf_event_header header;

	if (!copy_bytes(walk, offset, sizeof(header)))
		return NULL;
	bytes.swapped = swapped;
	header.type = cursor__u32(&bytes);
	header.misc = cursor__u16(&bytes);
	header.size = cursor__u16(&bytes);
	if (header.size < sizeof(header) || !copy_bytes(walk, offset, header.size))
		return NULL;
	return memcpy(walk->record, &header, sizeof(header));
}

static void take_kernel_record(struct trace_index *index, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 first = cursor__u64(&body), size = cursor__u64(&body), flags = cursor__u64(&body);

	if (record->header->type == RECORD_AUX_HARDWARE_ID)
		vec__push(&index->hardware_ids, { record->cpu, first });
	/* In a snapshot, the kernel gives the offset of the end. */
	else if (size)
		vec__push(&index->fragments,
			  { flags & PERF_AUX_FLAG_OVERWRITE ? excess(first, size) : first, size,
			    flags, record->time, record->pid, record->tid, record->cpu });
}

/* Returns the number of bytes that follow the record without being part of it. */
static u64 take_record(struct trace_index *index, const struct record *record, bool swapped,
		       u64 room)
{
	struct cursor body = record__body(record);
	struct trace_chunk chunk;

	switch (record->header->type) {
	case RECORD_AUXTRACE_INFO:
	case RECORD_TIME_CONV:
		trace_metadata__take(&index->metadata, record, swapped);
		return 0;
	case RECORD_TRACING_DATA:
		body.swapped = swapped;
		return cursor__u32(&body);
	case RECORD_AUXTRACE:
		chunk = trace_chunk__read(record, swapped);
		chunk.size = min_u64(chunk.size, room);
		vec__push(&index->chunks, chunk);
		return chunk.size;
	case PERF_RECORD_AUX:
	case RECORD_AUX_HARDWARE_ID:
		take_kernel_record(index, record);
		return 0;
	default:
		return 0;
	}
}

static bool is_worth_going_on(const struct trace_index *index, u32 type, bool swapped)
{
	if (index->metadata.format)
		return index->metadata.format != TRACE_BTS && !swapped;
	return type != PERF_RECORD_SAMPLE && type != PERF_RECORD_AUX && type != RECORD_AUXTRACE &&
	       type != RECORD_COMPRESSED && type != RECORD_COMPRESSED2;
}

void trace_index__scan(struct trace_index *index, const struct events *events, bool swapped, int fd,
		       u64 offset, u64 end)
{
	u8 *block __autofree = xmalloc(BLOCK_SIZE);
	u64 *copy __autofree = xcalloc(1, RECORD_SIZE_MAX + sizeof(u64));
	const struct perf_event_header *header;
	struct walk walk = { .fd = fd, .block = block, .record = copy };
	struct record record;
	struct stat status;

	if (!fstat(fd, &status))
		walk.end = min_u64(end, status.st_size);
	while ((header = read_record(&walk, offset, swapped)) &&
	       is_worth_going_on(index, header->type, swapped)) {
		bool is_whole = header->type != PERF_RECORD_SAMPLE &&
				record__identify(&record, header, events);

		record.offset = offset;
		offset += header->size;
		if (is_whole)
			offset += take_record(index, &record, swapped, walk.end - offset);
	}
}
