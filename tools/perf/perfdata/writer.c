// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/writer.h"

#include <zstd.h>

#include "event/put.h"
#include "perfdata/sink.h"

/* Records reach the sink in pieces of about this size, and a full disk costs at most one. */
#define PIECE_SIZE 4096UL
#define COMPRESSED_PIECE_SIZE (128 * 1024UL)
#define COMPRESSED_PAYLOAD_MAX (RECORD_SIZE_MAX - sizeof(struct perf_event_header))

/* perf takes this much memory for each compressed record, and it must hold a whole piece. */
#define INFLATED_MAX (COMPRESSED_PIECE_SIZE + PIECE_SIZE + RECORD_SIZE_MAX)

struct writer {
	struct destination destination;
	struct sink *sink;
	struct written_data data;
	u64 added, written;
	ZSTD_CCtx *zstd; /* NULL without compression */
	struct out plain, compressed;
	bool failed;
	struct error failure; /* given again to each later call */
};

struct writer *writer__new(const char *path, const struct recording *recording, int compression,
			   struct error *err)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->plain = writer->compressed = OUT_MEMORY;
	writer->data =
		(struct written_data){ .compression = compression, .inflated_max = INFLATED_MAX };
	if (destination__init(&writer->destination, path, err)) {
		writer__delete(writer);
		return NULL;
	}
	writer->sink = writer->destination.path ? file_sink__new() : pipe_sink__new();
	writer->data.in_pipe = !writer->destination.path;
	writer->sink->destination = &writer->destination;
	writer->sink->recording = recording;
	writer->sink->data = &writer->data;
	return writer;
}

void writer__delete(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->sink)
		writer->sink->close(writer->sink);
	destination__exit(&writer->destination);
	ZSTD_freeCCtx(writer->zstd);
	out__exit(&writer->plain);
	out__exit(&writer->compressed);
	vec__exit(&writer->data.chunks);
	free(writer);
}

static int outcome(const struct writer *writer, struct error *err)
{
	if (!writer->failed)
		return 0;
	*err = writer->failure;
	return -1;
}

static int start_compression(struct writer *writer, struct error *err)
{
	if (writer->data.compression <= 0)
		return 0;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd ||
	    ZSTD_isError(ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
						writer->data.compression)))
		return error__set(err, "cannot compress at level %d.", writer->data.compression);
	return 0;
}

int writer__start(struct writer *writer, struct error *err)
{
	writer->failed = start_compression(writer, &writer->failure) ||
			 writer->sink->start(writer->sink, &writer->failure);
	return outcome(writer, err);
}

static int emit(struct writer *writer, const void *records, size_t size)
{
	writer->written += size;
	return writer->sink->add(writer->sink, records, size, &writer->failure);
}

/* The stream is flushed and never ended, so a reader can stop after any piece. */
static int compress_piece(struct writer *writer)
{
	ZSTD_inBuffer from = { writer->plain.bytes, writer->plain.size, 0 };
	struct out *out = &writer->compressed;
	size_t left = from.size;

	if (!left)
		return 0;
	for (out->size = 0; left;) {
		size_t start = put__begin_record(out, RECORD_COMPRESSED, 0);
		ZSTD_outBuffer to = { out__extend(out, COMPRESSED_PAYLOAD_MAX),
				      COMPRESSED_PAYLOAD_MAX, 0 };

		left = ZSTD_compressStream2(writer->zstd, &to, &from, ZSTD_e_flush);
		if (ZSTD_isError(left))
			return error__set(&writer->failure, "cannot compress the records: %s.",
					  ZSTD_getErrorName(left));
		out->size -= to.size - to.pos;
		put__end_record(out, start);
	}
	writer->plain.size = 0;
	return emit(writer, out->bytes, out->size);
}

static int add_piece(struct writer *writer, const void *records, size_t size)
{
	writer->added += size;
	if (!writer->zstd)
		return emit(writer, records, size);
	out__bytes(&writer->plain, records, size);
	return writer->plain.size >= COMPRESSED_PIECE_SIZE ? compress_piece(writer) : 0;
}

static void note_time(struct writer *writer, const struct perf_event_header *header)
{
	struct written_data *data = &writer->data;
	struct record record;

	if (header->type != PERF_RECORD_SAMPLE ||
	    !record__identify(&record, header, &writer->sink->recording->events) || !record.time)
		return;
	data->first_sample_time = min_u64(data->first_sample_time ?: U64_MAX, record.time);
	data->last_sample_time = max_u64(data->last_sample_time, record.time);
}

static int add_records(struct writer *writer, struct cursor rest)
{
	const u8 *piece = rest.at;

	while (rest.left) {
		const struct perf_event_header *header = (const void *)rest.at;

		if (rest.left < sizeof(*header) || header->size < sizeof(*header) ||
		    !cursor__take(&rest, header->size))
			return error__set(&writer->failure,
					  "cannot write %s: a record is malformed.",
					  writer->destination.name);
		note_time(writer, header);
		if (rest.left && (size_t)(rest.at - piece) < PIECE_SIZE)
			continue;
		if (add_piece(writer, piece, rest.at - piece))
			return -1;
		piece = rest.at;
	}
	return 0;
}

int writer__add(struct writer *writer, const void *records, size_t size, struct error *err)
{
	writer->failed = writer->failed || add_records(writer, cursor__over(records, size));
	return outcome(writer, err);
}

int writer__add_uncompressed(struct writer *writer, const void *bytes, size_t size,
			     struct error *err)
{
	writer->added += size;
	writer->failed = writer->failed || compress_piece(writer) || emit(writer, bytes, size);
	return outcome(writer, err);
}

int writer__flush(struct writer *writer, struct error *err)
{
	writer->failed = writer->failed || compress_piece(writer);
	if (writer->written)
		writer->data.compression_ratio =
			(writer->added + writer->written / 2) / writer->written;
	writer->failed = writer->failed || writer->sink->commit(writer->sink, &writer->failure);
	return outcome(writer, err);
}

int writer__add_indexed_chunk(struct writer *writer, const void *bytes, size_t size,
			      struct error *err)
{
	int result = writer__add_uncompressed(writer, bytes, size, err);

	if (!result && !writer->data.in_pipe)
		vec__push(&writer->data.chunks, writer->written - size);
	return result;
}

void writer__sizes(const struct writer *writer, u64 *added, u64 *written)
{
	*added = writer->added;
	*written = writer->written;
}
