// SPDX-License-Identifier: GPL-2.0-only
/* Pipe mode: what a file has in sections goes as records, each before the first that needs it. */
#include "event/put.h"
#include "perfdata/sink.h"

#define BUFFER_SIZE (64 * 1024UL)
#define ATTR_IDS_MAX \
	((RECORD_SIZE_MAX - sizeof(struct perf_event_header) - WRITTEN_ATTR_SIZE) / sizeof(u64))

struct pipe_sink {
	struct sink sink;
	struct out buffer;
	size_t binaries_sent;
	VEC(u64) facts_sent; /* their values */
};

static void end_aligned(struct out *out, size_t start)
{
	out__repeat(out, 0, align_up(out->size - start, sizeof(u64)) - (out->size - start));
	put__end_record(out, start);
}

static int put_attrs(struct out *out, const struct events *events, struct error *err)
{
	vec__for_each(&events->list, entry) {
		const struct event *event = *entry;
		size_t start = put__begin_record(out, RECORD_ATTR, 0);

		/* A lone event needs no ID to be told from others. */
		if (event->ids.count > ATTR_IDS_MAX && events->list.count > 1)
			return error__set(
				err,
				"cannot write %s in pipe mode: it is open %zu times, and the format holds %zu.\nWrite to a file, or watch fewer threads or CPUs.",
				event->name, event->ids.count, ATTR_IDS_MAX);
		features__write_attr(out, event);
		out__bytes(out, event->ids.items,
			   min_u64(event->ids.count, ATTR_IDS_MAX) * sizeof(u64));
		put__end_record(out, start);
	}
	return 0;
}

/* A feature that is too long for a record is left out. */
static void put_features(struct out *out, const struct sink *sink)
{
	for (u32 bit = FEATURE_HOSTNAME; bit <= FEATURE_PERF_END; bit++) {
		size_t start = put__begin_record(out, RECORD_FEATURE, 0);

		put__u64(out, bit);
		if (bit == FEATURE_PERF_END ||
		    features__write(out, bit, sink->recording, sink->data))
			end_aligned(out, start);
		else
			out->size = start;
	}
}

static void put_tracing_data(struct out *out, const struct sink *sink)
{
	struct out data __cleanup(out__exit) = OUT_MEMORY;
	size_t start;

	if (!features__write(&data, FEATURE_TRACING_DATA, sink->recording, sink->data))
		return;
	out__repeat(&data, 0, align_up(data.size, sizeof(u64)) - data.size);
	start = put__begin_record(out, RECORD_TRACING_DATA, 0);
	put__u32(out, data.size);
	end_aligned(out, start);
	out__bytes(out, data.bytes, data.size);
}

static void put_names(struct out *out, const struct events *events)
{
	vec__for_each(&events->list, event) {
		size_t start;

		if (!(*event)->ids.count || !(*event)->name)
			continue;
		start = put__begin_record(out, RECORD_EVENT_UPDATE, 0);
		put__u64(out, EVENT_UPDATE_NAME);
		put__u64(out, (*event)->ids.items[0]);
		put__padded(out, (*event)->name, sizeof(u64));
		put__end_record(out, start);
	}
}

static void put_new_binaries(struct pipe_sink *pipe)
{
	const struct recording *recording = pipe->sink.recording;

	while (pipe->binaries_sent < recording->binaries.count)
		features__write_binary(&pipe->buffer,
				       &recording->binaries.items[pipe->binaries_sent++]);
}

/* Sends the facts from index @first on that are new or have changed. */
static void put_facts(struct pipe_sink *pipe, size_t first)
{
	const struct recording *recording = pipe->sink.recording;

	for (size_t i = first; i < recording->facts.count; i++) {
		const struct recorded_fact *fact = &recording->facts.items[i];
		size_t start;

		if (i == pipe->facts_sent.count)
			vec__add(&pipe->facts_sent);
		else if (pipe->facts_sent.items[i] == fact->value)
			continue;
		pipe->facts_sent.items[i] = fact->value;
		start = put__begin_record(&pipe->buffer, RECORD_EVENT_TYPE, 0);
		put__u64(&pipe->buffer, fact->value);
		out__string(&pipe->buffer, PIPE_FACT_PREFIX);
		put__padded(&pipe->buffer, fact->name, 1);
		end_aligned(&pipe->buffer, start);
	}
}

static int write_buffer(struct pipe_sink *pipe, struct error *err)
{
	size_t size = pipe->buffer.size;

	pipe->buffer.size = 0;
	return destination__write(pipe->sink.destination, 0, pipe->buffer.bytes, size, err);
}

static int pipe_sink__commit(struct sink *sink, struct error *err)
{
	struct pipe_sink *pipe = container_of(sink, struct pipe_sink, sink);

	put_new_binaries(pipe);
	put_facts(pipe, 0);
	return write_buffer(pipe, err);
}

static int pipe_sink__start(struct sink *sink, struct error *err)
{
	struct out *out = &container_of(sink, struct pipe_sink, sink)->buffer;

	put__u64(out, FILE_MAGIC);
	put__u64(out, PIPE_HEADER_SIZE);
	if (put_attrs(out, &sink->recording->events, err))
		return -1;
	put_features(out, sink);
	put_tracing_data(out, sink);
	put_names(out, &sink->recording->events);
	return pipe_sink__commit(sink, err);
}

static int pipe_sink__add(struct sink *sink, const void *records, size_t size, struct error *err)
{
	struct pipe_sink *pipe = container_of(sink, struct pipe_sink, sink);

	put_new_binaries(pipe);
	put_facts(pipe, pipe->facts_sent.count);
	out__bytes(&pipe->buffer, records, size);
	return pipe->buffer.size >= BUFFER_SIZE ? write_buffer(pipe, err) : 0;
}

static void pipe_sink__close(struct sink *sink)
{
	struct pipe_sink *pipe = container_of(sink, struct pipe_sink, sink);

	out__exit(&pipe->buffer);
	vec__exit(&pipe->facts_sent);
	free(pipe);
}

struct sink *pipe_sink__new(void)
{
	struct pipe_sink *pipe = xcalloc(1, sizeof(*pipe));

	pipe->sink = (struct sink){ .start = pipe_sink__start,
				    .add = pipe_sink__add,
				    .commit = pipe_sink__commit,
				    .close = pipe_sink__close };
	pipe->buffer = OUT_MEMORY;
	return &pipe->sink;
}
