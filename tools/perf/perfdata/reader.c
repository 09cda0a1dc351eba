// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record passes from the scanner through the order, the wait for deferred callchains and the
 * splitting of group reads. Nothing older than the newest record of one round comes after the
 * next round's end, so that is when records up to that time are let go.
 */
#include "perfdata/reader.h"

#include <unistd.h>

#include "perfdata/branch_trace.h"
#include "perfdata/deferred.h"
#include "perfdata/features.h"
#include "perfdata/group_read.h"
#include "perfdata/parts.h"

#define PROGRESS_BYTES (64UL << 10)
#define UNKNOWN_TYPES_NOTED 16

struct reader {
	struct source source;
	struct recording recording;
	struct input input;
	struct scanner *scanner;
	struct parts *parts; /* NULL unless the recording is a folder */
	struct order *order;
	struct deferred *deferred; /* NULL if no event asks for it */
	struct group_read group;
	bool indexed; /* somebody wants the trace */
	bool takes_chunks; /* of branches, which go into the index as they come */
	struct out chunk;

	struct scanned scanned;
	bool unread; /* @scanned comes again */
	bool timed; /* every kind of record has a time, so that they can be sorted */
	bool started, releasing, ended;
	u64 release_time; /* records up to this time are being let go... */
	size_t release_floor; /* ...while more than this is waiting */
	bool round_due; /* @scanned is the end of a round, and follows what it lets go */
	u64 newest, newest_of_last_round, last_released;
	u64 progress_offset; /* where progress is next reported */
	bool crowded, noted_malformed;
	u32 unknown_types[UNKNOWN_TYPES_NOTED];
};

static void note_malformed(struct reader *reader)
{
	if (!reader->noted_malformed)
		notes__damage(
			reader->input.notes,
			"%s has records that are malformed or belong to no event, the first at offset %llu. They are skipped.",
			reader->input.name, reader->scanned.offset);
	reader->noted_malformed = true;
}

static void note_unknown(struct reader *reader, u32 type)
{
	for (size_t i = 0; i < UNKNOWN_TYPES_NOTED && reader->unknown_types[i] != type + 1; i++) {
		if (reader->unknown_types[i])
			continue;
		reader->unknown_types[i] = type + 1;
		notes__add(reader->input.notes,
			   "skipping records of type %u, which this version does not know.", type);
		return;
	}
}

static void note_truncation(struct reader *reader, const struct record *aux)
{
	struct cursor body = record__body(aux);

	cursor__take(&body, 2 * sizeof(u64));
	if (cursor__u64(&body) & PERF_AUX_FLAG_TRUNCATED)
		notes__add(reader->input.notes,
			   "the trace in %s is truncated where its buffer filled up.",
			   reader->input.name);
}

static void note_unwatched_cpus(struct reader *reader)
{
	u64 count;

	if (recording__fact(&reader->recording, FACT_UNWATCHED_CPUS, &count))
		notes__add(reader->input.notes,
			   "%s lacks what ran on %llu CPU%s that came online during the run.",
			   reader->input.name, count, count == 1 ? "" : "s");
}

/* Learns what a record other than a sample says about the recording. */
static void take_in(struct reader *reader, const struct record *record)
{
	u32 type = record->header->type;

	if (!record__type_name(type) && type != SIMPLEPERF_TRACING_DATA)
		note_unknown(reader, type);
	else if (type == RECORD_AUXTRACE_INFO || type == RECORD_TIME_CONV)
		trace_metadata__take(&reader->recording.file.trace.metadata, record,
				     reader->recording.file.swapped);
	else if (type == RECORD_AUXTRACE && !reader->recording.file.trace.metadata.format)
		notes__add(reader->input.notes,
			   "%s holds a hardware trace without its metadata, which is not decoded.",
			   reader->input.name);
	else if (type == PERF_RECORD_AUX && reader->indexed)
		note_truncation(reader, record);
	else if (!features__take_record(&reader->recording, record))
		note_malformed(reader);
}

static void report_progress(struct reader *reader)
{
	const struct input *input = &reader->input;
	u64 offset = reader->scanned.offset;

	reader->progress_offset = offset + PROGRESS_BYTES;
	if (input->end == U64_MAX || reader->parts)
		notes__progress(input->notes, "Reading the recording: %.1f MiB", offset / 0x1p20);
	else
		notes__progress(input->notes, "Reading the recording: %.0f%% of %.1f MiB",
				100.0 * offset / input->end, input->end / 0x1p20);
}

/* The next record as it is stored. */
static bool scan(struct reader *reader, struct record *record)
{
	while (reader->unread || scanner__next(reader->scanner, &reader->scanned) ||
	       (reader->parts && parts__next(reader->parts, &reader->scanned))) {
		const struct perf_event_header *header = reader->scanned.header;

		reader->unread = false;
		if (unlikely(reader->scanned.offset >= reader->progress_offset))
			report_progress(reader);
		if (unlikely(header->type == RECORD_ATTR)) {
			notes__damage(
				reader->input.notes,
				"%s adds an event at offset %llu, after its records have begun. The records from there on are not read.",
				reader->input.name, reader->scanned.offset);
			return false;
		}
		if (unlikely(!record__identify(record, header, &reader->recording.events))) {
			note_malformed(reader);
			continue;
		}
		record->offset = reader->scanned.offset;
		if (unlikely(reader->parts)) {
			/* The rounds of one part say nothing about the others. */
			if (header->type == PERF_RECORD_FINISHED_ROUND)
				continue;
			parts__note_time(reader->parts, record->time);
		}
		record->mapped = block__mapped(reader->scanned.block, header);
		if (header->type != PERF_RECORD_SAMPLE)
			take_in(reader, record);
		return true;
	}
	return false;
}

static void release(struct reader *reader, u64 time, size_t floor)
{
	reader->releasing = true;
	reader->release_time = time;
	reader->release_floor = floor;
}

/* The queued records, or the blocks that they keep in use. */
static size_t waiting_size(struct reader *reader)
{
	return max_u64(order__held(reader->order), scanner__take_pinned(reader->scanner));
}

/* Past the limit, the older half of the waiting records goes on without the end of a round. */
static void limit_waiting(struct reader *reader)
{
	if (likely(waiting_size(reader) <= WAITING_MAX))
		return;
	reader->crowded = true;
	release(reader, U64_MAX, order__held(reader->order) / 2);
}

static void queue(struct reader *reader, const struct record *record)
{
	order__push(reader->order, reader->scanned.block, record);
	reader->newest = max_u64(reader->newest, record->time);
	limit_waiting(reader);
}

/* An AUXTRACE record inside a compressed one brings no bytes, and must not get earlier ones. */
static void take_chunk(struct reader *reader, const struct record *record)
{
	struct trace_chunk chunk = trace_chunk__read(record, reader->recording.file.swapped);

	chunk.size = reader->chunk.size;
	chunk.bytes = (u8 *)reader->chunk.bytes;
	reader->chunk = OUT_MEMORY;
	vec__push(&reader->recording.file.trace.chunks, chunk);
}

static bool next_released(struct reader *reader, struct record *record)
{
	if (order__held(reader->order) > reader->release_floor &&
	    order__next(reader->order, reader->release_time, record)) {
		if (unlikely(reader->crowded && record->time < reader->last_released))
			notes__add(
				reader->input.notes,
				"%s needs more than %llu MiB for sorting, so some records come out of order.",
				reader->input.name, WAITING_MAX / MIB);
		reader->last_released = record->time;
		return true;
	}
	reader->releasing = false;
	if (!reader->round_due)
		return false;
	reader->round_due = false;
	record__identify(record, reader->scanned.header, &reader->recording.events);
	record->offset = reader->scanned.offset;
	return true;
}

static bool next_sorted(struct reader *reader, struct record *record)
{
	for (;;) {
		if (reader->releasing && next_released(reader, record))
			return true;
		if (reader->ended)
			return false;
		if (!scan(reader, record)) {
			reader->ended = true;
			note_unwatched_cpus(reader);
			release(reader, U64_MAX, 0);
		} else if (record->header->type == PERF_RECORD_FINISHED_ROUND) {
			release(reader, reader->newest_of_last_round, 0);
			reader->newest_of_last_round = reader->newest;
			reader->round_due = true;
		} else if (record->header->type == RECORD_AUXTRACE && reader->takes_chunks) {
			take_chunk(reader, record);
			return true;
		} else if (reader->source.unsorted || !reader->timed || !record->time ||
			   record->time == U64_MAX) {
			return true;
		} else {
			queue(reader, record);
		}
	}
}

static bool next_merged(struct reader *reader, struct record *record)
{
	if (!reader->deferred)
		return next_sorted(reader, record);
	while (!deferred__next(reader->deferred, false, record)) {
		if (!next_sorted(reader, record))
			return deferred__next(reader->deferred, true, record);
		if (!deferred__hold(reader->deferred, record))
			break;
	}
	return true;
}

static int reader__next(struct source *source, struct record *record,
			struct error *err __maybe_unused)
{
	struct reader *reader = container_of(source, struct reader, source);

	/* A verbatim record must be whole, and so must one that is copied to await its callchain. */
	if (unlikely(!reader->started) && !source->verbatim && !reader->deferred)
		scanner__leave_stacks_in_file(reader->scanner);
	reader->started = true;
	if (source->verbatim)
		return next_sorted(reader, record);
	while (!group_read__next(&reader->group, record)) {
		if (!next_merged(reader, record))
			return 0;
		if (!group_read__start(&reader->group, record))
			break;
	}
	return 1;
}

static bool may_trace(const struct events *events)
{
	vec__for_each(&events->list, event) {
		if ((*event)->attr.type >= PERF_TYPE_MAX)
			return true;
	}
	return false;
}

static void index_trace(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);
	struct recorded_file *file = &reader->recording.file;
	enum trace_format format = file->trace.metadata.format;
	const struct event *tracer;
	u64 start = reader->input.start;

	if (reader->indexed || !may_trace(&reader->recording.events))
		return;
	/* A pipe has given its metadata by now. */
	if (lseek(reader->input.fd, 0, SEEK_CUR) < 0 && format && format != TRACE_BTS)
		start = scanner__spool(reader->scanner);
	trace_index__scan(&file->trace, &reader->recording.events, file->swapped, reader->input.fd,
			  start, reader->input.end);
	reader->indexed = file->trace.metadata.format;
	tracer = source->verbatim ? NULL : branch_trace__find_tracer(&reader->recording);
	if (!tracer)
		return;
	reader->takes_chunks = true;
	scanner__keep_chunks(reader->scanner, &reader->chunk);
	recording__set_fact(&reader->recording, FACT_BRANCH_PMU, tracer->attr.type);
}

static void reader__delete(struct reader *reader)
{
	group_read__exit(&reader->group);
	out__exit(&reader->chunk);
	deferred__delete(reader->deferred);
	order__delete(reader->order);
	parts__delete(reader->parts);
	scanner__delete(reader->scanner);
	input__close(&reader->input);
	recording__exit(&reader->recording);
	free(reader);
}

static bool is_unfinished(const struct reader *reader)
{
	const struct recording *recording = &reader->recording;
	char *count __autofree = xasprintf(FACT_COUNT, 0);
	u64 value;

	/* A pipe says at its end that it is finished. */
	if (recording__fact(recording, FACT_UNFINISHED, &value))
		return value && (!recording->file.pipe || scanner__has_ended(reader->scanner));
	/* Version 1 lacks that fact, but adds the counts to a recording of faults only at the end. */
	return recording__fact(recording, FACT_ELAPSED, &value) &&
	       !recording__fact(recording, count, &value);
}

static void reader__close(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);

	/* A command that needs only the header does not get as far as the cut. */
	if (reader->input.cut_at && !scanner__has_ended(reader->scanner))
		notes__damage(reader->input.notes,
			      "%s is cut short: it ends at offset %llu, inside its records.",
			      reader->input.name, reader->input.cut_at);
	if (!reader->input.cut_at && is_unfinished(reader))
		notes__damage(
			reader->input.notes,
			"%s was never finished: its recorder was killed, could not write, or is still running. The end of the run is missing.",
			reader->input.name);
	if (input__has_changed(&reader->input))
		notes__damage(
			reader->input.notes,
			"%s changed while it was being read, so the results may be wrong.\nRun the command again.",
			reader->input.name);
	reader__delete(reader);
}

/* In pipe mode the first records describe the events. They are taken in now, and given out later. */
static int read_preamble(struct reader *reader, struct error *err)
{
	struct scanned *scanned = &reader->scanned;
	struct record record;

	release(reader, 0, 0);
	while (scanner__next(reader->scanner, scanned)) {
		u32 type = scanned->header->type;
		bool is_full = waiting_size(reader) > PREAMBLE_MAX;

		if (type == RECORD_ATTR && reader->recording.events.list.count == EVENTS_MAX)
			return input__refuse_events(err);
		if (type == RECORD_ATTR && is_full)
			return error__set(
				err,
				"it takes more than %llu MiB to describe its events, which is the limit.",
				PREAMBLE_MAX / MIB);
		reader->unread = type < RECORD_FIRST_USER_TYPE || type == RECORD_AUXTRACE ||
				 type == PERF_RECORD_FINISHED_ROUND || is_full;
		if (reader->unread)
			break;
		record__identify(&record, scanned->header, &reader->recording.events);
		record.offset = scanned->offset;
		take_in(reader, &record);
		order__push(reader->order, scanned->block, &record);
		/* The record that ends this loop may already bring branches. */
		if (type == RECORD_AUXTRACE_INFO && branch_trace__find_tracer(&reader->recording))
			scanner__keep_chunks(reader->scanner, &reader->chunk);
	}
	return 0;
}

static int read_events(struct reader *reader, struct error *err)
{
	struct events *events = &reader->recording.events;

	if (read_preamble(reader, err))
		return -1;
	if (!events->list.count)
		return error__set(err, "it describes no event, so it is cut short or damaged.");
	features__apply(&reader->recording, reader->input.notes);
	if (events__prepare(events, err))
		return -1;
	if (!reader->recording.file.pipe && parts__exist(&reader->recording)) {
		reader->parts = parts__new(&reader->input, err);
		if (!reader->parts)
			return -1;
	}
	reader->timed = events->list.items[0]->attr.sample_id_all;
	if (deferred__is_used(events))
		reader->deferred = deferred__new();
	return 0;
}

struct source *reader__open(const char *path, struct notes *notes, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->source = (struct source){ .recording = &reader->recording,
					  .next = reader__next,
					  .index_trace = index_trace,
					  .close = reader__close };
	reader->chunk = OUT_MEMORY;
	recording__init(&reader->recording);
	group_read__init(&reader->group, &reader->recording.events);
	if (!input__open(&reader->input, path, &reader->recording, notes, err)) {
		reader->scanner = scanner__new(&reader->input);
		reader->order = order__new(&reader->recording.events);
		if (!read_events(reader, err))
			return &reader->source;
		error__add_prefix(err, "cannot read %s", reader->input.name);
	}
	reader__delete(reader);
	return NULL;
}
