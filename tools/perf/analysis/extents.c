// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/extents.h"

#include <search.h>

#include "base/memory.h"

/* Extents that overlap compare as equal, so a search finds one of those that touch its key. */
static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct extent *find_overlap(const struct extents *extents, u64 start, u64 end)
{
	struct extent key = { .start = start, .end = end };
	struct extent **node = start < end ? tfind(&key, &extents->root, compare_extents) : NULL;

	return node ? *node : NULL;
}

static void insert(struct extents *extents, const struct extent *extent)
{
	struct extent *copy = xmemdup(extent, sizeof(*extent));

	if (!tsearch(copy, &extents->root, compare_extents))
		out_of_memory();
}

struct extent *extents__find(const struct extents *extents, u64 address)
{
	return find_overlap(extents, address, address + 1);
}

void extents__clear(struct extents *extents, u64 start, u64 end)
{
	for (struct extent *extent; (extent = find_overlap(extents, start, end));) {
		struct extent above = { end, extent->end, extent->value };

		if (extent->start < start) {
			extent->end = start;
		} else {
			tdelete(extent, &extents->root, compare_extents);
			free(extent);
		}
		if (above.start < above.end)
			insert(extents, &above);
	}
}

void extents__set(struct extents *extents, u64 start, u64 end, u32 value)
{
	if (start >= end)
		return;
	extents__clear(extents, start, end);
	insert(extents, &(struct extent){ start, end, value });
}

static void copy_node(const void *node, VISIT visit, void *to)
{
	if (visit == postorder || visit == leaf)
		insert(to, *(const struct extent *const *)node);
}

void extents__copy(struct extents *to, const struct extents *from)
{
	twalk_r(from->root, copy_node, to);
}

void extents__exit(struct extents *extents)
{
	tdestroy(extents->root, free);
	extents->root = NULL;
}
