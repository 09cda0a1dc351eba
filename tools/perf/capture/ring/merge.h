/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the drain's passes into one stream in time order, and accounts for all that is missing. */
#ifndef FAULTLINE_CAPTURE_RING_MERGE_H
#define FAULTLINE_CAPTURE_RING_MERGE_H

#include "base/out.h"
#include "binary/collector.h"
#include "capture/ring/passes.h"

struct merge_plan {
	struct events *events;
	const struct ring_set *rings;
	u64 sideband_size; /* what the rings of that lane would be without a limit on locked memory */
	struct collector *collector; /* or NULL */
	bool mark_blind_spells; /* the events must use the drain's clock */
	struct notes *notes;
};

struct merge *merge__new(const struct merge_plan *plan);
void merge__delete(struct merge *merge);

/* Takes over the bytes of @records, which were made up, and leaves it empty. */
int merge__add_records(struct merge *merge, struct out *records, struct error *err);

/* Takes over @pass. */
int merge__add_pass(struct merge *merge, struct pass *pass, struct error *err);

/* After the last pass: adds the losses that the kernel had no chance to report, and the totals. */
int merge__close(struct merge *merge, const struct counters *samplers, struct error *err);

/* The next record that no later pass can precede. It holds until the next call. */
bool merge__next(struct merge *merge, struct record *record);

/* Of the lanes of samples and stacks. */
u64 merge__lost(const struct merge *merge);

#endif /* FAULTLINE_CAPTURE_RING_MERGE_H */
