/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events behind --call-graph live. The kernel is asked for copies of the user stack, while the
 * recording's events promise ordinary callchains. So what is opened is a second list.
 *
 * The size of a copy cannot be changed, and an event that is opened late would miss the children
 * that exist by then. So each event has a twin with the largest copy, which waits switched off.
 */
#ifndef FAULTLINE_CAPTURE_LIVE_EVENTS_H
#define FAULTLINE_CAPTURE_LIVE_EVENTS_H

#include "capture/open/counters.h"

enum live_part {
	LIVE_AS_ASKED, /* no stack copy, or no twin */
	LIVE_SMALL,
	LIVE_LARGE,
	LIVE_LEADER, /* a dummy, so that a group runs whichever twin is on */
};

struct live_origin {
	struct event *event; /* in the recording */
	enum live_part part;
};

struct live_events {
	struct events events;
	struct requests requests;
	VEC(struct live_origin) origins; /* by the index of an opened event */
	bool wants_large, is_large;
};

/*
 * Twins are made only where @ring_size holds a useful number of their samples. @single has a bit for
 * each event, by index, that is to have none.
 */
struct live_events *live_events__new(const struct requests *asked, u64 single, u64 ring_size);

/* For an event that samples seldom: makes its copy as large as its ring can well hold. */
void live_events__enlarge_copy(struct perf_event_attr *attr, u64 ring_size);
void live_events__delete(struct live_events *live);

/* Once they are open: turns the twins off, and tells @asked's events their attrs, names and IDs. */
void live_events__opened(struct live_events *live, const struct counters *counters,
			 struct requests *asked);

/* Any thread may choose the size of copy. The one that turns the events on and off applies it. */
void live_events__choose(struct live_events *live, bool large);
void live_events__apply_choice(struct live_events *live, const struct counters *counters);

static inline struct live_origin live_events__origin(const struct live_events *live,
						     const struct event *opened)
{
	return live->origins.items[opened->index];
}

/* Returns false for a twin that waits. @live may be NULL. */
static inline bool live_events__is_chosen(const struct live_events *live,
					  const struct event *opened)
{
	return !live ||
	       live_events__origin(live, opened).part != (live->is_large ? LIVE_SMALL : LIVE_LARGE);
}

/* The recording's event for one that was opened. @live may be NULL. */
static inline const struct event *live_events__recorded(const struct live_events *live,
							const struct event *opened)
{
	return live ? live_events__origin(live, opened).event : opened;
}

#endif /* FAULTLINE_CAPTURE_LIVE_EVENTS_H */
