/* SPDX-License-Identifier: GPL-2.0-only */
/* Address ranges that do not overlap, each with a number. All zeroes is an empty set. */
#ifndef FAULTLINE_FAULTS_MEMORY_EXTENTS_H
#define FAULTLINE_FAULTS_MEMORY_EXTENTS_H

#include "base/spans.h"

struct extent {
	u64 start, end;
	u32 value;
};

struct extents {
	struct spans spans;
};

/* The result holds until the next change or copy. NULL if no extent holds @address. */
struct extent *extents__find(struct extents *extents, u64 address);

/* The same, but where none holds @address, the first one above it. */
struct extent *extents__from(struct extents *extents, u64 address);

/* Both cut back whatever overlaps. */
void extents__clear(struct extents *extents, u64 start, u64 end);
void extents__set(struct extents *extents, u64 start, u64 end, u32 value);

/* In constant time, since a process with many extents may fork often. */
void extents__copy(struct extents *to, const struct extents *from);
void extents__exit(struct extents *extents);

#endif /* FAULTLINE_FAULTS_MEMORY_EXTENTS_H */
