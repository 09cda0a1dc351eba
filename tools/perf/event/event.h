/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of one recording or one live session. */
#ifndef FAULTLINE_EVENT_EVENT_H
#define FAULTLINE_EVENT_EVENT_H

#include "base/error.h"
#include "base/limits.h"
#include "base/table.h"
#include "base/vec.h"
#include "event/abi.h"

struct tracepoint;
struct tracing;

/* Where a record says who and when: byte offsets from its header or back from its end; 0 if absent. */
struct stamp_layout {
	u8 tid, time, id, cpu;
	u8 size; /* the bytes that must be there */
};

struct event {
	struct perf_event_attr attr;
	char *name; /* as perf prints it; never NULL after events__prepare() */
	bool only_traces; /* it fills an AUX area, and has no samples of its own */
	bool named; /* the name was given, and not made up from the attr */
	u32 index; /* in its list */
	u32 leader; /* the index of its group's leader; its own when alone */
	char *group_name; /* of a leader, or NULL */
	VEC(u64) ids;
	const struct tracepoint *tracepoint; /* NULL if it is none, or the format is unknown */

	/* The plan for decoding, from events__prepare(). */
	struct stamp_layout in_sample, in_trailer;
};

/* The word of an attr's bit fields, which also holds those that our header has no name for. */
#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(u64))

static inline u64 attr__flags(const struct perf_event_attr *attr)
{
	u64 flags;

	memcpy(&flags, (const u8 *)attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

static inline void attr__change_flag(struct perf_event_attr *attr, u64 flag, bool is_set)
{
	u64 flags = (attr__flags(attr) & ~flag) | (is_set ? flag : 0);

	memcpy((u8 *)attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

static inline void attr__set_flag(struct perf_event_attr *attr, u64 flag)
{
	attr__change_flag(attr, flag, true);
}

/* The headers of older systems have no bit fields for these. */
#define ATTR_CGROUP (1ULL << 32)
#define ATTR_BUILD_ID (1ULL << 34)

/* With the series, this flag has the records of named memory give its name. */
#define ATTR_MMAP_ANON_NAME (1ULL << 62)

static inline bool event__is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

struct events {
	VEC(struct event *) list;
	size_t synthesized; /* so many of the last stand for what is decoded from a trace */
	struct table by_id;
	struct tracing *tracing; /* the tracepoint formats; never NULL */
};

void events__init(struct events *events);
void events__exit(struct events *events);

/* Copies both arguments. Without a name, the event is called what perf would call it. */
struct event *events__add(struct events *events, const struct perf_event_attr *attr,
			  const char *name);
void events__add_id(struct events *events, struct event *event, u64 id);

/* Call after the last change to an attr, before decoding. It may be called again. */
int events__prepare(struct events *events, struct error *err);

struct event *events__by_id(const struct events *events, u64 id);

/* The number of events from @leader on that are in its group, itself included. */
size_t events__group_size(const struct events *events, size_t leader);

/* What perf calls an event that has no name, such as "cycles:u". To be freed. */
char *event__default_name(const struct event *event);

/*
 * A machine with several kinds of core has an event for each, such as "cpu_atom/cycles/u". This returns
 * the name that they have in common, "cycles:u", to be freed. It is NULL for any other event.
 */
char *event__name_on_all_cores(const struct event *event);

/* Replaces the name with a copy of @name. */
void event__rename(struct event *event, const char *name);

#endif /* FAULTLINE_EVENT_EVENT_H */
