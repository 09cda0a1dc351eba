/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copying a stack costs more than most of the events that it describes. So a capture that takes a stack
 * with every sample can also take one with a fixed part of them, and stop the former in a storm.
 */
#ifndef FAULTLINE_CAPTURE_STORM_H
#define FAULTLINE_CAPTURE_STORM_H

#include "capture/open/counters.h"

/* All zeroes but for the event is a capture that has just begun. */
struct storm_watch {
	const struct event *event; /* its count tells the rate */
	bool is_storm;
	u64 count, time; /* at the last look */
	u64 next_look;
	u64 debt; /* the events that have come faster than the ordinary rate */
};

/* Call this often. When a storm begins or ends, it calls @change, and allows for the time that takes. */
void storm_watch__look(struct storm_watch *watch, const struct counters *counters,
		       void (*change)(void *context, bool is_storm), void *context);

#endif /* FAULTLINE_CAPTURE_STORM_H */
