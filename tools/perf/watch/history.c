// SPDX-License-Identifier: GPL-2.0-only
#include "watch/history.h"

#include "base/out.h"

/* A storm can shorten the time that is kept, but never takes more memory than this. */
#define MOST_BYTES (32 * MIB)

/* A chunk is dropped whole. Any record fits in one. */
#define CHUNK_SIZE (64 * KIB)
#define CHUNK_NS NSEC_PER_SEC

static const char *const counts[] = {
	FACT_SWAP_INS,	   FACT_NUMA_FAULTS,	   FACT_ALLOCATION_STALLS, FACT_MIGRATIONS,
	FACT_READ_BYTES,   FACT_QUICK_FAULTS,	   FACT_QUICK_TIME,	   FACT_LOST_FAULTS,
	FACT_LOST_REPORTS, FACT_UNFINISHED_FAULTS, FACT_EVICTIONS,
};

struct chunk {
	struct chunk *newer;
	u64 first_time, last_time;
	size_t size;
	u8 bytes[];
};

struct reading {
	u64 time;
	u64 values[ARRAY_SIZE(counts)];
};

struct history {
	struct recording *recording;
	u64 keep_ns, most_bytes, start;
	struct chunk *oldest, *newest;
	struct out open; /* the records that are in no chunk yet */
	u64 open_first_time, open_last_time;
	size_t size;
	VEC(struct reading) readings;
	struct binaries *binaries;
	struct machine machine;
};

struct history *history__new(struct recording *recording, u64 keep_ns, u64 most_bytes,
			     struct notes *notes)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->recording = recording;
	history->keep_ns = keep_ns;
	history->most_bytes = min_u64(most_bytes, MOST_BYTES);
	history->open = OUT_MEMORY;
	history->binaries = binaries__new(recording, &(struct binaries_options){}, true, notes);
	machine__init(&history->machine, history->binaries);
	return history;
}

void history__delete(struct history *history)
{
	if (!history)
		return;
	for (struct chunk *next; history->oldest; history->oldest = next) {
		next = history->oldest->newer;
		free(history->oldest);
	}
	out__exit(&history->open);
	vec__exit(&history->readings);
	machine__exit(&history->machine);
	binaries__delete(history->binaries);
	free(history);
}

static void drop_oldest(struct history *history)
{
	struct chunk *chunk = history->oldest;
	const struct perf_event_header *header;
	const struct thread *thread;
	struct record record;

	for (size_t at = 0; at < chunk->size; at += header->size) {
		header = (const void *)(chunk->bytes + at);
		if (header->type != PERF_RECORD_SAMPLE && header->type != PERF_RECORD_SWITCH &&
		    header->type != PERF_RECORD_SWITCH_CPU_WIDE &&
		    record__identify(&record, header, &history->recording->events))
			machine__apply(&history->machine, &record, &thread);
	}
	history->start = max_u64(history->start, chunk->last_time);
	history->size -= chunk->size;
	history->oldest = chunk->newer;
	free(chunk);
}

static void close_chunk(struct history *history)
{
	struct chunk *chunk = xmalloc(sizeof(*chunk) + history->open.size);

	*chunk = (struct chunk){ .first_time = history->open_first_time,
				 .last_time = history->open_last_time,
				 .size = history->open.size };
	memcpy(chunk->bytes, history->open.bytes, chunk->size);
	*(history->oldest ? &history->newest->newer : &history->oldest) = chunk;
	history->newest = chunk;
	history->size += chunk->size;
	history->open.size = 0;
	while (history->oldest && history->size > history->most_bytes)
		drop_oldest(history);
}

void history__add(struct history *history, const struct record *record)
{
	if (history->open.size + record->header->size > CHUNK_SIZE)
		close_chunk(history);
	if (!history->open.size)
		history->open_first_time = record->time;
	history->open_last_time = max_u64(history->open_last_time, record->time);
	out__bytes(&history->open, record->header, record->header->size);
}

void history__advance(struct history *history, u64 now)
{
	struct reading *reading = vec__add(&history->readings);
	u64 start = excess(now, history->keep_ns);
	size_t stale = 0;

	reading->time = now;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		recording__fact(history->recording, counts[i], &reading->values[i]);
	if (history->open.size && now - history->open_first_time >= CHUNK_NS)
		close_chunk(history);
	while (history->oldest && history->oldest->last_time < start)
		drop_oldest(history);
	if (history->oldest)
		start = min_u64(start, history->oldest->first_time);
	if (history->open.size)
		start = min_u64(start, history->open_first_time);
	history->start = max_u64(history->start ?: now, start);
	while (stale + 1 < history->readings.count &&
	       history->readings.items[stale + 1].time <= history->start)
		stale++;
	history->readings.count -= stale;
	memmove(history->readings.items, history->readings.items + stale,
		history->readings.count * sizeof(*reading));
}

u64 history__size(const struct history *history)
{
	return history->size + history->open.size;
}

u64 history__start(const struct history *history)
{
	return history->start;
}

static size_t index_of(const char *fact)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(counts) && strcmp(counts[i], fact) != 0)
		i++;
	return i;
}

bool history__is_count(const char *fact)
{
	return index_of(fact) < ARRAY_SIZE(counts);
}

u64 history__count_at(const struct history *history, const char *fact, u64 time)
{
	u64 value = 0;

	vec__for_each(&history->readings, reading) {
		if (reading->time <= time)
			value = reading->values[index_of(fact)];
	}
	return value;
}

void history__replay(const struct history *history,
		     void (*take)(void *context, const void *records, size_t size), void *context)
{
	for (const struct chunk *chunk = history->oldest; chunk; chunk = chunk->newer)
		take(context, chunk->bytes, chunk->size);
	take(context, history->open.bytes, history->open.size);
}

struct machine *history__machine(struct history *history)
{
	return &history->machine;
}
