/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread that empties the rings. It only copies, so that a slow disk, a long unwind or a
 * blocked terminal costs memory rather than records.
 */
#ifndef FAULTLINE_CAPTURE_DRAIN_H
#define FAULTLINE_CAPTURE_DRAIN_H

#include <time.h>

#include "capture/ring_set.h"
#include "capture/run.h"

/* One visit to every ring. */
struct pass {
	struct pass *next;
	u64 end_time; /* by the drain's clock */
	bool is_last;
	struct ring_contents rings[]; /* in the order of the set */
};

struct drain_plan {
	struct ring_set *rings;
	struct run *run;
	struct counters *samplers, *tracker; /* both are disabled before the last pass */
	u64 delay_ns; /* if not 0, the samplers are enabled after this long */
	int interval_ms; /* the longest time between passes */
	clockid_t clock;

	/* Called on the drain's thread: between passes, and just before the events are disabled. */
	void (*between)(void *context);
	void (*stopping)(void *context);
	void *context;
};

struct drain *drain__start(const struct drain_plan *plan, struct error *err);

/* Waits for a pass, which the caller frees, as it does its records. Not after the last one. */
struct pass *drain__next(struct drain *drain);

/* Stops the thread if it still runs. */
void drain__delete(struct drain *drain);

#endif /* FAULTLINE_CAPTURE_DRAIN_H */
