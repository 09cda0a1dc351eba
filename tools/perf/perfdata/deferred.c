// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/deferred.h"

#include "event/put.h"

#define CONTEXT_USER_DEFERRED ((u64)-640)
#define ATTR_DEFER_CALLCHAIN (1ULL << 38)

struct chain_key {
	u64 tid, cookie;
};

/* The user frames that some samples wait for. */
struct awaited {
	u64 samples;
	u64 *frames; /* NULL until they come */
	u64 count;
};

struct held_record {
	struct held_record *next;
	struct record record;
	struct chain_key key;
	bool waits;
	u64 bytes[];
};

struct deferred {
	struct held_record *oldest, *newest, *spent;
	size_t held;
	struct table awaited;
	struct out merged;
};

bool deferred__is_used(const struct events *events)
{
	vec__for_each(&events->list, event) {
		if (attr__flags(&(*event)->attr) & ATTR_DEFER_CALLCHAIN)
			return true;
	}
	return false;
}

struct deferred *deferred__new(void)
{
	struct deferred *deferred = xcalloc(1, sizeof(*deferred));

	table__init(&deferred->awaited, sizeof(struct chain_key), sizeof(struct awaited));
	deferred->merged = OUT_MEMORY;
	return deferred;
}

void deferred__delete(struct deferred *deferred)
{
	struct record record;

	if (!deferred)
		return;
	while (deferred__next(deferred, true, &record))
		;
	table__exit(&deferred->awaited);
	out__exit(&deferred->merged);
	free(deferred);
}

static bool ends_with_cookie(const struct record *record, struct chain_key *key)
{
	struct sample sample;

	if (record->header->type != PERF_RECORD_SAMPLE || !sample__decode(&sample, record) ||
	    sample.callchain_length < 2 ||
	    sample.callchain[sample.callchain_length - 2] != CONTEXT_USER_DEFERRED)
		return false;
	*key = (struct chain_key){ record->tid, sample.callchain[sample.callchain_length - 1] };
	return true;
}

static void take_frames(struct deferred *deferred, const struct record *record)
{
	struct cursor body = record__body(record);
	struct chain_key key = { record->tid, cursor__u64(&body) };
	u64 count = cursor__u64(&body);
	const u64 *frames = cursor__take_array(&body, count, sizeof(u64));
	struct awaited *awaited = table__find(&deferred->awaited, &key);

	if (!frames || !awaited || awaited->frames)
		return;
	awaited->frames = xmemdup(frames, count * sizeof(u64));
	awaited->count = count;
	deferred->held += count * sizeof(u64);
}

bool deferred__hold(struct deferred *deferred, const struct record *record)
{
	size_t size = sizeof(struct held_record) + record->header->size;
	struct chain_key key = {};
	bool waits = ends_with_cookie(record, &key);
	struct held_record *held;

	if (record->header->type == RECORD_CALLCHAIN_DEFERRED) {
		take_frames(deferred, record);
		return true;
	}
	if (!waits && !deferred->oldest)
		return false;
	held = xmalloc(size);
	*held = (struct held_record){ .record = *record, .key = key, .waits = waits };
	held->record.header = memcpy(held->bytes, record->header, record->header->size);
	*(deferred->oldest ? &deferred->newest->next : &deferred->oldest) = held;
	deferred->newest = held;
	deferred->held += size;
	if (waits)
		((struct awaited *)table__get(&deferred->awaited, &key, NULL))->samples++;
	return true;
}

/* Puts the USER marker and the frames in the place of the deferred marker and the cookie. */
static void merge(struct out *out, struct record *record, const struct awaited *awaited)
{
	u64 count = min_u64(awaited->count, (RECORD_SIZE_MAX - record->header->size) / sizeof(u64));
	struct cursor body = record__body(record);
	struct sample sample;
	size_t before;
	u64 kept;

	sample__decode(&sample, record);
	kept = sample.callchain_length - 2;
	before = (const u8 *)(sample.callchain - 1) - body.at;

	out->size = 0;
	put__begin_record(out, PERF_RECORD_SAMPLE, record->header->misc);
	out__bytes(out, cursor__take(&body, before), before);
	put__u64(out, kept + (count ? count + 1 : 0));
	out__bytes(out, sample.callchain, kept * sizeof(u64));
	if (count)
		put__u64(out, PERF_CONTEXT_USER);
	out__bytes(out, awaited->frames, count * sizeof(u64));
	cursor__take_array(&body, 1 + sample.callchain_length, sizeof(u64));
	out__bytes(out, body.at, body.left);
	put__end_record(out, 0);
	record->header = (const void *)out->bytes;
}

bool deferred__next(struct deferred *deferred, bool force, struct record *record)
{
	struct held_record *held = deferred->oldest;
	struct awaited *awaited;

	free(deferred->spent);
	deferred->spent = NULL;
	if (!held)
		return false;
	awaited = held->waits ? table__find(&deferred->awaited, &held->key) : NULL;
	if (awaited && !awaited->frames && !force && deferred->held < DEFERRED_MAX)
		return false;

	deferred->oldest = held->next;
	deferred->spent = held;
	deferred->held -= sizeof(*held) + held->record.header->size;
	*record = held->record;
	if (!awaited)
		return true;
	merge(&deferred->merged, record, awaited);
	if (!--awaited->samples) {
		deferred->held -= awaited->count * sizeof(u64);
		free(awaited->frames);
		table__remove(&deferred->awaited, &held->key);
	}
	return true;
}
