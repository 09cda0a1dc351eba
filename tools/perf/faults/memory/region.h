/* SPDX-License-Identifier: GPL-2.0-only */
/* A piece of memory that has a meaning of its own to the user. */
#ifndef FAULTLINE_FAULTS_MEMORY_REGION_H
#define FAULTLINE_FAULTS_MEMORY_REGION_H

#include "faults/memory/program.h"

enum region_kind {
	REGION_UNKNOWN, /* no record tells of it */
	REGION_KERNEL,
	REGION_FILE, /* one mapped part of a file, in all processes */
	REGION_SPECIAL, /* the vdso and its like */

	/* The rest are anonymous, and belong to one process unless they are shared. */
	REGION_HEAP,
	REGION_BSS,
	REGION_STACK,
	REGION_MOVED, /* all that mremap() has moved or grown without a record */
	REGION_THREAD_STACK,
	REGION_NAMED,
	REGION_SHARED,
	REGION_UNNAMED,
};

struct region {
	enum region_kind kind;
	const char *name; /* the path of a file or its bss; the name in brackets of other memory */
	u64 offset; /* in a file */
	u64 start, end; /* of anonymous memory */
	const struct program *program; /* whose anonymous memory it is */
	s32 tid; /* whose stack it is */
	/* If not 0, it stands for so many mappings of @end bytes or up to twice that, or parts of a file. */
	u64 summed;
	bool shared; /* it is anonymous, but one region in all the processes that map it */
	bool swapped; /* a major fault has been seen in it */
};

static inline bool region__is_anonymous(const struct region *region)
{
	return region->kind >= REGION_HEAP;
}

#endif /* FAULTLINE_FAULTS_MEMORY_REGION_H */
