/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Items that each cover a range of addresses, of which no two overlap. An item is a structure that
 * begins with `u64 start, end`. A copy of a set takes constant time. All zeroes is an empty set.
 */
#ifndef FAULTLINE_BASE_SPANS_H
#define FAULTLINE_BASE_SPANS_H

#include "base/types.h"

struct spans {
	struct span_node *root;
};

struct span_kind {
	size_t item_size;
	/* May be NULL. The item's start is about to move up by @distance. */
	void (*before_trim)(void *item, u64 distance);
	/* May be NULL. Says which items spans__set() tells of. */
	bool (*is_marked)(const void *item);
};

/* Gives @spans the items of @model, or none for NULL, which also frees it. */
void spans__assign(struct spans *spans, const struct spans *model);

size_t spans__count(const struct spans *spans);

/* The item that covers @address, or NULL. It holds until the set changes. */
const void *spans__find(const struct spans *spans, u64 address);

/* The same, but no other set shares the item, so that all but its range may be changed. */
void *spans__own(struct spans *spans, const struct span_kind *kind, u64 address);

/* Narrows [*@start, *@end) to the part around @address, which is in no item, that holds none. */
void spans__narrow_to_gap(const struct spans *spans, u64 address, u64 *start, u64 *end);

/*
 * Puts a copy of @item, which covers this range, or nothing for NULL, in the place of whatever lay
 * there. What sticks out on either side stays. True if a marked item lay there.
 */
bool spans__set(struct spans *spans, const struct span_kind *kind, u64 start, u64 end,
		const void *item);

/* Visits the items in place, shared ones too: they must mean the same afterwards. */
void spans__visit(struct spans *spans, void (*visit)(void *item, void *context), void *context);

#endif /* FAULTLINE_BASE_SPANS_H */
