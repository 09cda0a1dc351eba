/* SPDX-License-Identifier: GPL-2.0-only */
/* The boxes of a flame graph: stacks merged by name, under their threads' names. */
#ifndef FAULTLINE_EXPORT_FLAME_H
#define FAULTLINE_EXPORT_FLAME_H

#include "export/profile.h"

enum box_kind {
	BOX_OTHER, /* the root, a thread's name, or no known code */
	BOX_USER,
	BOX_KERNEL,
};

enum box_kind box_kind__of(const struct named_function *function);

struct box {
	const char *name; /* safe to print; equal names have one address */
	enum box_kind kind;
	u32 depth;
	u64 start; /* the values to the left of it */
	struct weight self, total;
};

/* The root is first. Each box is followed by its callees, in the order of their names. */
struct flame {
	struct box *items;
	size_t count, capacity;
};

void flame__init(struct flame *flame, struct profile *profile);
void flame__exit(struct flame *flame);

#endif /* FAULTLINE_EXPORT_FLAME_H */
