/* SPDX-License-Identifier: GPL-2.0-only */
/* The reading side of one of the kernel's ring buffers. */
#ifndef FAULTLINE_CAPTURE_RING_RING_H
#define FAULTLINE_CAPTURE_RING_RING_H

#include "event/event.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if it is not mapped */
	const u8 *data;
	u64 size; /* of the data; a power of two */

	/* If all its samples hold a copy of the user stack and are laid out alike, one of their events. */
	const struct event *stack_layout;
};

enum ring_keeping {
	KEEP_ALL,
	KEEP_WITHOUT_STACKS, /* of a ring with a stack layout; the same as KEEP_ALL for another */
	KEEP_COUNT,
};

/* What a ring held at one moment. */
struct ring_contents {
	void *records; /* from malloc(); NULL if there were none, or they were dropped */
	size_t size;
	u64 dropped; /* records that we threw away, and those that the kernel said it had lost */
	u64 never_written; /* the second of those two parts, which is in the kernel's own total too */
	u64 stripped; /* samples that were kept without their stack */
	bool was_full; /* the kernel may have had no room for what came after these */
};

/* Returns how full a ring of this size should be when its reader is woken. */
static inline u32 ring__watermark(u64 size)
{
	return min_u64(size / 8, MIB);
}

/* Gives -1 and errno on failure. */
int ring__map(struct ring *ring, int fd, u64 size);
void ring__unmap(struct ring *ring);

/* Empties the ring. The part of a stack copy that the kernel left unused is cut out. */
struct ring_contents ring__empty(struct ring *ring, enum ring_keeping keeping);

#endif /* FAULTLINE_CAPTURE_RING_RING_H */
