/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Improves the ordered records in ways that need to know each thread's mappings, and that can only
 * be done while the threads run. What comes out is what is written and analysed.
 */
#ifndef FAULTLINE_CAPTURE_STAGES_H
#define FAULTLINE_CAPTURE_STAGES_H

#include "capture/ring/merge.h"
#include "capture/live_events.h"

struct refiner_plan {
	struct recording *recording;
	const struct event
		*probe_owner; /* the event that probed mappings go under; NULL for none */
	struct live_events *live; /* NULL unless stacks are to be unwound */
	bool stacks_apart; /* they come in LANE_STACKS */
	bool endless; /* forget what has gone */
	struct notes *notes;
};

struct refiner *refiner__new(const struct refiner_plan *plan);
void refiner__delete(struct refiner *refiner);

/* As intake__next(). */
bool refiner__next(struct refiner *refiner, struct intake *intake, struct record *record);

#endif /* FAULTLINE_CAPTURE_STAGES_H */
