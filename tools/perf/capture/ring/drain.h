/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads that empty the rings. They only copy, so that a slow disk, a long unwind or a blocked
 * terminal costs memory rather than records.
 *
 * One thread visits all rings. A ring that can fill sooner than that thread can count on running
 * is called tight. A CPU with tight rings also has a reader, a thread of its own to empty them: while
 * that runs, nothing there adds samples.
 */
#ifndef FAULTLINE_CAPTURE_RING_DRAIN_H
#define FAULTLINE_CAPTURE_RING_DRAIN_H

#include <time.h>

#include "capture/ring/passes.h"
#include "host/workload.h"

struct drain_plan {
	struct ring_set *rings;
	struct workload *workload;
	struct counters *samplers, *sideband; /* both are disabled before the last pass */
	u64 delay_ns; /* if not 0, the samplers are enabled after this long */
	int interval_ms; /* the longest time between passes */
	clockid_t clock;
	int news_fd; /* @between is called as soon as this is readable, and must read it; or -1 */

	/* Called on the drain's thread: between passes, and just before the events are disabled. */
	void (*between)(void *context);
	void (*stopping)(void *context);
	void *context;
};

/* Starts the threads of the tight rings. Call drain__start() for the rest once the run has begun. */
struct drain *drain__new(const struct drain_plan *plan, struct error *err);
int drain__start(struct drain *drain, struct error *err);

/* As passes__next(). */
struct pass *drain__next(struct drain *drain);

/* Stops the threads that still run. */
void drain__delete(struct drain *drain);

#endif /* FAULTLINE_CAPTURE_RING_DRAIN_H */
