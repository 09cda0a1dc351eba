// SPDX-License-Identifier: GPL-2.0-only
#include "event/event.h"

#include "event/tracing.h"

void events__init(struct events *events)
{
	*events = (struct events){ .tracing = tracing__new() };
	table__init(&events->by_id, sizeof(u64), sizeof(struct event *));
}

void events__exit(struct events *events)
{
	vec__for_each(&events->list, event) {
		free((*event)->name);
		free((*event)->group_name);
		vec__exit(&(*event)->ids);
		free(*event);
	}
	vec__exit(&events->list);
	table__exit(&events->by_id);
	tracing__delete(events->tracing);
	events->tracing = NULL;
}

void event__rename(struct event *event, const char *name)
{
	char *copy = xstrdup(name);

	free(event->name);
	event->name = copy;
	event->named = true;
}

/* Lays out those of the one-word @fields that @sample_type has, from @offset up. */
static struct stamp_layout lay_out(u64 sample_type, const u64 *fields, u8 offset)
{
	struct stamp_layout layout = {};

	for (; *fields; fields++) {
		if (!(sample_type & *fields))
			continue;
		if (*fields == PERF_SAMPLE_TID)
			layout.tid = offset;
		else if (*fields == PERF_SAMPLE_TIME)
			layout.time = offset;
		else if (*fields == PERF_SAMPLE_CPU)
			layout.cpu = offset;
		else if (*fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) && !layout.id)
			layout.id = offset;
		offset += sizeof(u64);
	}
	layout.size = offset;
	return layout;
}

static void plan(struct event *event)
{
	static const u64 sample[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	PERF_SAMPLE_TID,
				      PERF_SAMPLE_TIME,	      PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
				      PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,	0 };
	static const u64 backwards[] = { PERF_SAMPLE_IDENTIFIER,
					 PERF_SAMPLE_CPU,
					 PERF_SAMPLE_STREAM_ID,
					 PERF_SAMPLE_ID,
					 PERF_SAMPLE_TIME,
					 PERF_SAMPLE_TID,
					 0 };
	u64 type = event->attr.sample_type;

	event->in_sample = lay_out(type, sample, sizeof(struct perf_event_header));
	event->in_trailer = lay_out(event->attr.sample_id_all ? type : 0, backwards, sizeof(u64));
}

struct event *events__add(struct events *events, const struct perf_event_attr *attr,
			  const char *name)
{
	struct event *event = xcalloc(1, sizeof(*event));

	event->attr = *attr;
	event->index = event->leader = events->list.count;
	plan(event);
	if (name)
		event__rename(event, name);
	vec__push(&events->list, event);
	return event;
}

void events__add_id(struct events *events, struct event *event, u64 id)
{
	vec__push(&event->ids, id);
	*(struct event **)table__get(&events->by_id, &id, NULL) = event;
}

struct event *events__by_id(const struct events *events, u64 id)
{
	struct event **event = table__find(&events->by_id, &id);

	return event ? *event : NULL;
}

size_t events__group_size(const struct events *events, size_t leader)
{
	size_t end = leader + 1;

	while (end < events->list.count && events->list.items[end]->leader == leader)
		end++;
	return end - leader;
}

static bool can_tell_apart(const struct event *a, const struct event *b)
{
	if (!a->in_sample.id && !b->in_sample.id)
		return a->attr.sample_type == b->attr.sample_type;
	return a->in_sample.id == b->in_sample.id && a->in_trailer.id == b->in_trailer.id;
}

int events__prepare(struct events *events, struct error *err)
{
	const struct event *stranger = NULL;

	vec__for_each(&events->list, entry) {
		struct event *event = *entry;

		plan(event);
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			event->tracepoint = tracing__find(events->tracing, event->attr.config);
		if (!event->named) {
			free(event->name);
			event->name = event__default_name(event);
		}
		if (!can_tell_apart(events->list.items[0], event))
			stranger = event;
	}
	if (stranger)
		return error__set(
			err,
			"the records of %s and %s cannot be told apart: they do not have their IDs in one place.",
			events->list.items[0]->name, stranger->name);
	return 0;
}
