// SPDX-License-Identifier: GPL-2.0-only
#include "faults/memory/extents.h"

static const struct span_kind extent_kind = { .item_size = sizeof(struct extent) };

struct extent *extents__find(struct extents *extents, u64 address)
{
	return spans__own(&extents->spans, &extent_kind, address);
}

struct extent *extents__from(struct extents *extents, u64 address)
{
	struct extent *holder = extents__find(extents, address);
	u64 gap_start = 0, gap_end = U64_MAX;

	if (holder)
		return holder;
	spans__narrow_to_gap(&extents->spans, address, &gap_start, &gap_end);
	return extents__find(extents, gap_end);
}

void extents__clear(struct extents *extents, u64 start, u64 end)
{
	spans__set(&extents->spans, &extent_kind, start, end, NULL);
}

void extents__set(struct extents *extents, u64 start, u64 end, u32 value)
{
	spans__set(&extents->spans, &extent_kind, start, end,
		   &(struct extent){ start, end, value });
}

void extents__copy(struct extents *to, const struct extents *from)
{
	spans__assign(&to->spans, &from->spans);
}

void extents__exit(struct extents *extents)
{
	spans__assign(&extents->spans, NULL);
}
