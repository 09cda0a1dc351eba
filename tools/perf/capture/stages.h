/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stages improve the ordered records in ways that need each thread's mappings, and that are only
 * possible while the threads run: they unwind stacks, and let hooks add records. What comes out of
 * them is what is written and analysed.
 */
#ifndef FAULTLINE_CAPTURE_STAGES_H
#define FAULTLINE_CAPTURE_STAGES_H

#include "capture/hook.h"
#include "capture/live_events.h"
#include "capture/ring/merge.h"
#include "process/machine.h"

struct stages_plan {
	struct recording *recording;
	const struct binaries_options *binaries; /* NULL unless a reader shares the machine */
	struct capture_hook *hooks;
	struct live_events *live; /* NULL unless stacks are to be unwound */
	bool stacks_apart; /* the stacks come in LANE_STACKS */
	/* If not NULL, the side-band records are of all processes, and only this target's are to pass. */
	const struct target *only;
	struct collector *collector; /* for the mappings among those, or NULL */
	struct notes *notes;
};

struct stages *stages__new(const struct stages_plan *plan);
void stages__delete(struct stages *stages);

/* Works as merge__next() does, and also gives the record's thread, or NULL. */
bool stages__next(struct stages *stages, struct merge *merge, struct record *record,
		  const struct thread **thread);

/* Returns the threads and mappings, to which every record has been applied when it comes out. */
struct machine *stages__machine(struct stages *stages);

/* Forgets the threads and binaries that are gone. Call it only when stages__next() has no more. */
void stages__sweep(struct stages *stages, u64 now);

#endif /* FAULTLINE_CAPTURE_STAGES_H */
