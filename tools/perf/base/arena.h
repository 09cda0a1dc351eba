/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small objects that die together. All zeroes is an empty arena. */
#ifndef FAULTLINE_BASE_ARENA_H
#define FAULTLINE_BASE_ARENA_H

#include "base/memory.h"

struct arena {
	struct arena_block *newest;
	size_t used, size; /* of the newest block */
};

/* Zeroed, aligned to 8 bytes, and never moved. */
__never_null void *arena__alloc(struct arena *arena, size_t size);

/* Copies @length bytes and ends them with a NUL. */
__never_null char *arena__string(struct arena *arena, const char *text, size_t length);

void arena__exit(struct arena *arena);

#endif /* FAULTLINE_BASE_ARENA_H */
