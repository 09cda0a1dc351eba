/* SPDX-License-Identifier: GPL-2.0-only */
/* The reading side of one of the kernel's ring buffers. */
#ifndef FAULTLINE_CAPTURE_RING_H
#define FAULTLINE_CAPTURE_RING_H

#include <linux/perf_event.h>

#include "base/types.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if it is not mapped */
	const u8 *data;
	u64 size; /* of the data; a power of two */
};

/* What a ring held at one moment. */
struct ring_contents {
	void *records; /* from malloc(); NULL if there were none, or they were dropped */
	size_t size;
	u64 dropped; /* records that we threw away, and those that the kernel said it had lost */
	bool was_full; /* the kernel may have had no room for what came after these */
};

/* Gives -1 and errno on failure. */
int ring__map(struct ring *ring, int fd, u64 size);
void ring__unmap(struct ring *ring);

/* Empties the ring. Unless @keep, the records are only counted. */
struct ring_contents ring__empty(struct ring *ring, bool keep);

#endif /* FAULTLINE_CAPTURE_RING_H */
