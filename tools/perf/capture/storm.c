// SPDX-License-Identifier: GPL-2.0-only
#include "capture/storm.h"

#include "base/clock.h"

/* A storm begins when so many events have come beyond one in each interval. */
#define ORDINARY_INTERVAL (100 * NSEC_PER_USEC)
#define LARGEST_BURST 1024

/* A look takes a call for each descriptor, so the next waits this many times as long. */
#define PAUSE_FACTOR 100
#define SHORTEST_PAUSE (2 * NSEC_PER_MSEC)

static bool judge(struct storm_watch *watch, u64 count, u64 now)
{
	u64 events = excess(count, watch->count);
	u64 allowed = watch->time ? (now - watch->time) / ORDINARY_INTERVAL : 0;

	watch->debt = min_u64(excess(watch->debt + events, allowed), LARGEST_BURST);
	watch->count = count;
	watch->time = now;
	/* A program that has only lost its CPU for a moment is still in its storm. */
	return watch->debt >= (watch->is_storm ? LARGEST_BURST / 2 : LARGEST_BURST);
}

void storm_watch__look(struct storm_watch *watch, const struct counters *counters,
		       void (*change)(void *context, bool is_storm), void *context)
{
	u64 now = clock__now(CLOCK_MONOTONIC), start;
	struct error ignored;
	struct count count;

	if (now < watch->next_look)
		return;
	start = clock__now(CLOCK_THREAD_CPUTIME_ID);
	if (!counters__read(counters, watch->event, &count, &ignored) &&
	    judge(watch, count.value, now) != watch->is_storm) {
		watch->is_storm = !watch->is_storm;
		change(context, watch->is_storm);
	}
	watch->next_look =
		now + max_u64(SHORTEST_PAUSE,
			      PAUSE_FACTOR * (clock__now(CLOCK_THREAD_CPUTIME_ID) - start));
}
