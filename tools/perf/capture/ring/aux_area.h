/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The AUX area of a ring. A PERF_RECORD_AUX in the ring says which of its bytes one task wrote, and
 * when. Those bytes are copied into that record, after its own fields, so that they keep their
 * place in time all the way to the writer.
 */
#ifndef FAULTLINE_CAPTURE_RING_AUX_AREA_H
#define FAULTLINE_CAPTURE_RING_AUX_AREA_H

#include "base/out.h"
#include "capture/ring/ring.h"
#include "event/record.h"

struct aux_area {
	const u8 *data; /* NULL if it is not mapped */
	u64 size; /* a power of two */
	bool is_overwritten; /* the tracer goes round and round, and its records bring no bytes */
	bool stalled; /* it filled, which disables its events, and nothing has come since */
};

struct aux_fields {
	u64 offset, size, flags;
};

/* This flag marks the records that a long one was cut into, except for the last. */
#define AUX_FLAG_CONTINUES (1ULL << 63)

/* @fd is a tracing event that writes to @ring. Gives -1 and errno on failure. */
int aux_area__map(struct aux_area *area, struct ring *ring, int fd, u64 size, bool overwrites);
void aux_area__unmap(struct aux_area *area);

/* As ring__empty(), for a ring and its area. */
struct ring_contents aux_area__empty(struct aux_area *area, struct ring *ring,
				     enum ring_keeping keeping);

/*
 * Adds the last @most bytes of an area that is overwritten to @out, and returns the offset of the first.
 * Its tracer must be off.
 */
u64 aux_area__copy_latest(const struct aux_area *area, const struct ring *ring, u64 most,
			  struct out *out);

#endif /* FAULTLINE_CAPTURE_RING_AUX_AREA_H */
