// SPDX-License-Identifier: GPL-2.0-only
#include "base/arena.h"

#include <string.h>

#define SMALLEST_BLOCK 1024
#define LARGEST_BLOCK (256 * 1024UL)

struct arena_block {
	struct arena_block *older;
	u64 bytes[];
};

void *arena__alloc(struct arena *arena, size_t size)
{
	size = align_up(size, sizeof(u64));
	if (!arena->newest || size > arena->size - arena->used) {
		size_t usual = min_u64(max_u64(2 * arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);
		struct arena_block *block;

		arena->size = max_u64(size, usual);
		arena->used = 0;
		block = xcalloc(1, sizeof(*block) + arena->size);
		block->older = arena->newest;
		arena->newest = block;
	}
	arena->used += size;
	return (char *)arena->newest->bytes + arena->used - size;
}

char *arena__string(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena__alloc(arena, length + 1), text, length);
}

void arena__exit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){};
}
