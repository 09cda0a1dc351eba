/* SPDX-License-Identifier: GPL-2.0-only */
/* What has been taken out of the rings, on its way to the consumer. Any thread may call these. */
#ifndef FAULTLINE_CAPTURE_RING_PASSES_H
#define FAULTLINE_CAPTURE_RING_PASSES_H

#include "capture/ring/ring_set.h"

struct batch {
	size_t ring; /* its place in the set */
	struct ring_contents contents;
};

/* One visit to every ring, and whatever else was taken from them since the last. */
struct pass {
	struct pass *next;
	VEC(struct batch) batches; /* those of one ring are in order */
	u64 end_time;
	bool is_last;
};

struct passes *passes__new(struct ring_set *rings);
void passes__delete(struct passes *passes);

/* Empties one ring into the pass that is being made. When too much waits, less of it is kept. */
void passes__take(struct passes *passes, size_t ring);

/* Hands that pass over, once every ring has been taken since the last call. */
void passes__end(struct passes *passes, u64 time, bool is_last);

/* Waits for a pass. Not after the last one. */
struct pass *passes__next(struct passes *passes);

void pass__delete(struct pass *pass);

#endif /* FAULTLINE_CAPTURE_RING_PASSES_H */
