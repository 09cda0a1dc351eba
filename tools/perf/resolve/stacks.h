/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tree of paths, each of which is known once and named by a number: its callers and one more
 * frame. Paths are the bulk of a profile, so the index has 4 bytes a slot where a table has 24.
 */
#ifndef FAULTLINE_RESOLVE_STACKS_H
#define FAULTLINE_RESOLVE_STACKS_H

#include "resolve/frames.h"

struct stacks {
	VEC(struct stack) list; /* callers come before their callees */
	u32 *index; /* a hash table of the list's positions, at most half full */
	u32 indexed;
	u32 index_bits;
	VEC(u32) previous; /* the stacks that the last chain passed through, outermost first */
};

void stacks__init(struct stacks *stacks);
void stacks__exit(struct stacks *stacks);
u32 stacks__extend(struct stacks *stacks, struct stack stack);
u32 stacks__intern(struct stacks *stacks, const struct chain *chain);

/* Drops the frames and stacks that no survivor leads to, and gives the survivors new numbers. */
void survivors__renumber(const struct survivors *survivors, struct frames *frames,
			 struct stacks *stacks);

#endif /* FAULTLINE_RESOLVE_STACKS_H */
