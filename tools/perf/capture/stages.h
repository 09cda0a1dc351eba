/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Improves the ordered records in ways that need to know each thread's mappings, and that can only
 * be done while the threads run. What comes out is what is written and analysed.
 */
#ifndef FAULTLINE_CAPTURE_STAGES_H
#define FAULTLINE_CAPTURE_STAGES_H

#include "capture/ring/merge.h"
#include "capture/live_events.h"

struct stages_plan {
	struct recording *recording;
	const struct event
		*probe_owner; /* the event that probed mappings go under; NULL for none */
	struct live_events *live; /* NULL unless stacks are to be unwound */
	bool stacks_apart; /* they come in LANE_STACKS */
	bool endless; /* forget what has gone */
	struct notes *notes;
};

struct stages *stages__new(const struct stages_plan *plan);
void stages__delete(struct stages *stages);

/* As merge__next(). */
bool stages__next(struct stages *stages, struct merge *merge, struct record *record);

#endif /* FAULTLINE_CAPTURE_STAGES_H */
