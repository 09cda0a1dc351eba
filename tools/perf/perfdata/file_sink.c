// SPDX-License-Identifier: GPL-2.0-only
/*
 * File mode. The format wants the table of features right after the records, where the next records
 * must go. So that the file is valid whenever the process dies or the disk fills up, nothing that the
 * header leads to is touched between commits: the bytes that belong there are withheld in memory.
 * A commit first claims all the space that it needs and leaves a spare copy of the features at the
 * end. Only then does it point the header at the spare, write what was withheld, and point it back.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "event/put.h"
#include "perfdata/sink.h"

#define BUFFER_SIZE (128 * 1024UL)

/* One write, within one page, so that a signal cannot split it. */
struct file_start {
	struct file_header header;
	struct spare_features spare;
};

struct file_sink {
	struct sink sink;
	struct file_start start; /* as last committed */
	u64 guarded_end; /* of the committed features */
	struct out withheld; /* what goes from the end of the committed records to @guarded_end */
	struct out buffer; /* what follows at @buffer_offset, and is not written yet */
	u64 buffer_offset;
	VEC(u64) stops; /* the offsets since the commit at which the records could end */
};

static u64 committed_end(const struct file_sink *file)
{
	return file->start.header.data.offset + file->start.header.data.size;
}

static u64 added_end(const struct file_sink *file)
{
	return file->stops.count ? *vec__last(&file->stops) : committed_end(file);
}

static int write_at(struct file_sink *file, u64 offset, const void *bytes, size_t size,
		    struct error *err)
{
	return destination__write(file->sink.destination, offset, bytes, size, err);
}

/*
 * Adds a table and its sections to @out, as they are to lie at @offset. If that is the end of the records,
 * @added_start says where the writer's own begin. Otherwise it is 0, and the index of chunks is left out.
 */
static struct feature_set put_features(const struct sink *sink, struct out *out, u64 offset,
				       u64 added_start)
{
	struct out sections __cleanup(out__exit) = OUT_MEMORY;
	struct section table[FEATURE_BITS];
	struct feature_set features = {};
	size_t count = 0;

	for (u32 bit = 0; bit < FEATURE_BITS; bit++) {
		size_t start = sections.size;

		if (bit == FEATURE_AUXTRACE && added_start ?
			    !features__write_chunk_index(&sections, sink->data, added_start,
							 offset) :
			    !features__write(&sections, bit, sink->recording, sink->data))
			continue;
		feature_set__add(&features, bit);
		table[count++] = (struct section){ start, sections.size - start };
	}
	for (size_t i = 0; i < count; i++)
		table[i].offset += offset + count * sizeof(*table);
	out__bytes(out, table, count * sizeof(*table));
	out__bytes(out, sections.bytes, sections.size);
	return features;
}

static struct section put_attrs(struct out *out, const struct events *events)
{
	u64 ids = out->size, attrs;

	vec__for_each(&events->list, event)
		out__bytes(out, (*event)->ids.items, (*event)->ids.count * sizeof(u64));
	attrs = out->size;
	vec__for_each(&events->list, event) {
		features__write_attr(out, *event);
		put__u64(out, ids);
		put__u64(out, (*event)->ids.count * sizeof(u64));
		ids += (*event)->ids.count * sizeof(u64);
	}
	return (struct section){ attrs, out->size - attrs };
}

static int file_sink__start(struct sink *sink, struct error *err)
{
	struct file_sink *file = container_of(sink, struct file_sink, sink);
	struct out out __cleanup(out__exit) = OUT_MEMORY;
	struct file_header *header = &file->start.header;
	struct spare_features *spare = &file->start.spare;

	header->magic = FILE_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = WRITTEN_ATTR_SIZE + sizeof(struct section);
	out__extend(&out, sizeof(file->start));
	header->attrs = put_attrs(&out, &sink->recording->events);

	/* This copy serves a file whose end is cut off. */
	spare->magic = SPARE_MAGIC;
	spare->table = out.size;
	spare->features = put_features(sink, &out, out.size, 0);
	out__repeat(&out, 0, align_up(out.size, sizeof(u64)) - out.size);

	/* A file with no record at all is taken for one that was never finished. */
	header->data = (struct section){ out.size, sizeof(struct perf_event_header) };
	put__end_record(&out, put__begin_record(&out, PERF_RECORD_FINISHED_ROUND, 0));
	header->features = put_features(sink, &out, out.size, 0);
	memcpy(out.bytes, &file->start, sizeof(file->start));
	file->buffer_offset = file->guarded_end = out.size;

	if (destination__create(sink->destination, err) ||
	    write_at(file, 0, out.bytes, out.size, err))
		return -1;
	return destination__publish(sink->destination, err);
}

/* Makes the records end at @end. Those past @guarded_end are in the file already. */
static int commit_at(struct file_sink *file, u64 end, struct error *err)
{
	struct out features __cleanup(out__exit) = OUT_MEMORY;
	struct out spare __cleanup(out__exit) = OUT_MEMORY;
	struct file_start during = file->start, after = file->start;
	size_t guarded;

	after.header.data.size = end - after.header.data.offset;
	after.header.features =
		put_features(&file->sink, &features, end,
			     after.header.data.offset + sizeof(struct perf_event_header));
	guarded = min_u64(features.size, max_u64(file->guarded_end, end) - end);
	during.header.features = (struct feature_set){};
	during.spare.table = max_u64(end + features.size, file->guarded_end);
	during.spare.features = put_features(&file->sink, &spare, during.spare.table, 0);

	if (write_at(file, end + guarded, features.bytes + guarded, features.size - guarded, err) ||
	    write_at(file, during.spare.table, spare.bytes, spare.size, err) ||
	    write_at(file, 0, &during, sizeof(during), err) ||
	    write_at(file, committed_end(file), file->withheld.bytes,
		     min_u64(file->withheld.size, end - committed_end(file)), err) ||
	    write_at(file, end, features.bytes, guarded, err) ||
	    write_at(file, 0, &after, sizeof(after), err))
		return -1;

	file->start = after;
	file->buffer_offset = file->guarded_end = end + features.size;
	file->withheld.size = file->buffer.size = file->stops.count = 0;

	/* What stays behind if this fails is never read. */
	(void)!ftruncate(file->sink.destination->fd, file->guarded_end);
	return 0;
}

/* After a failed write, commits as many records as leave room for the features. Gives -1. */
static int salvage(struct file_sink *file, struct error *err)
{
	struct out features __cleanup(out__exit) = OUT_MEMORY;
	struct error ignored;
	struct stat status;

	put_features(&file->sink, &features, U64_MAX / 2, 1);
	if (!fstat(file->sink.destination->fd, &status)) {
		u64 room = status.st_size;

		while (file->stops.count &&
		       max_u64(added_end(file) + features.size, file->guarded_end) + features.size >
			       room)
			file->stops.count--;
		if (file->stops.count)
			commit_at(file, added_end(file), &ignored);
	}
	return error__remedy(
		err,
		"The recording stops here, and its first %llu bytes of records can be read. Make room, or record less with -F, -c or -z.",
		file->start.header.data.size);
}

static int write_buffer(struct file_sink *file, struct error *err)
{
	if (write_at(file, file->buffer_offset, file->buffer.bytes, file->buffer.size, err))
		return salvage(file, err);
	file->buffer_offset += file->buffer.size;
	file->buffer.size = 0;
	return 0;
}

static int file_sink__add(struct sink *sink, const void *records, size_t size, struct error *err)
{
	struct file_sink *file = container_of(sink, struct file_sink, sink);
	u64 at = added_end(file);
	size_t guarded = min_u64(size, max_u64(file->guarded_end, at) - at);

	out__bytes(&file->withheld, records, guarded);
	out__bytes(&file->buffer, (const u8 *)records + guarded, size - guarded);
	vec__push(&file->stops, at + size);
	return file->buffer.size >= BUFFER_SIZE ? write_buffer(file, err) : 0;
}

static int file_sink__commit(struct sink *sink, struct error *err)
{
	struct file_sink *file = container_of(sink, struct file_sink, sink);

	if (write_buffer(file, err))
		return -1;
	return commit_at(file, added_end(file), err) ? salvage(file, err) : 0;
}

static void file_sink__close(struct sink *sink)
{
	struct file_sink *file = container_of(sink, struct file_sink, sink);

	out__exit(&file->withheld);
	out__exit(&file->buffer);
	vec__exit(&file->stops);
	free(file);
}

struct sink *file_sink__new(void)
{
	struct file_sink *file = xcalloc(1, sizeof(*file));

	file->sink = (struct sink){ .start = file_sink__start,
				    .add = file_sink__add,
				    .commit = file_sink__commit,
				    .close = file_sink__close };
	file->withheld = file->buffer = OUT_MEMORY;
	return &file->sink;
}
