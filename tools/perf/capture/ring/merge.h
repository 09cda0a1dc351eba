/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the drain's passes into one stream in time order, and accounts for all that is missing. */
#ifndef FAULTLINE_CAPTURE_RING_MERGE_H
#define FAULTLINE_CAPTURE_RING_MERGE_H

#include "base/out.h"
#include "binary/collector.h"
#include "capture/ring/passes.h"

struct intake_plan {
	struct events *events;
	const struct ring_set *rings;
	struct keeper *keeper; /* or NULL */
	bool mark_blind_spells; /* the events must use the drain's clock */
	struct notes *notes;
};

struct intake *intake__new(const struct intake_plan *plan);
void intake__delete(struct intake *intake);

/* Takes over the bytes of @records, which were made up, and leaves it empty. */
int intake__add_records(struct intake *intake, struct out *records, struct error *err);

/* Takes over @pass. */
int intake__add_pass(struct intake *intake, struct pass *pass, struct error *err);

/* After the last pass: adds the losses that the kernel had no chance to report, and the totals. */
int intake__close(struct intake *intake, const struct counters *samplers, struct error *err);

/* The next record that no later pass can precede. It holds until the next call. */
bool intake__next(struct intake *intake, struct record *record);

/* Of the lanes of samples and stacks. */
u64 intake__lost(const struct intake *intake);

#endif /* FAULTLINE_CAPTURE_RING_MERGE_H */
