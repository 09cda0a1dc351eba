/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One program's anonymous memory, cut into regions. The kernel merges neighbouring mappings and
 * reports only the result, and it reports no munmap(), so the pieces have to be worked out.
 */
#ifndef FAULTLINE_FAULTS_MEMORY_ANON_MAP_H
#define FAULTLINE_FAULTS_MEMORY_ANON_MAP_H

#include "faults/memory/extents.h"
#include "faults/memory/region.h"
#include "base/arena.h"
#include "base/table.h"
#include "event/record.h"

/* The regions of all layouts. Regions and programs never move. */
struct region_pool {
	struct arena arena;
	VEC(struct region *) list;
	struct table unnamed; /* by program and extent, so that reused addresses stay one region */
	struct table classes; /* by kind and size, for summing them once there are many */
};

struct anon_map {
	struct region_pool *pool;
	struct program *program;
	struct extents areas; /* as the kernel last reported them, with their protection */
	struct extents pieces; /* as the program asked for them, with their region */
	struct extents used; /* where this program, and not its parent, has looked up regions */
	u32 heap, stack; /* regions, or 0 */

	/* For telling the bss and the heap, which the kernel at first reports without a name. */
	const char *data_file; /* if the last record mapped a file's private data */
	u64 data_end;
	const char *executable;
	u64 executable_end; /* 0 where the heap is not to be guessed */
	bool fresh; /* exec has mapped no file but the executable so far */
};

void region_pool__init(struct region_pool *pool);
void region_pool__exit(struct region_pool *pool);

/* @parent is NULL after exec, and for a process that was already running. */
void anon_map__init(struct anon_map *anon_map, struct region_pool *pool, s32 pid, const char *comm,
		    const struct anon_map *parent);
void anon_map__exit(struct anon_map *anon_map);

/* True if a mapping with this name is anonymous memory. */
bool anon_map__is_anonymous(const char *name);

/* Takes each mapping of the program, those of files too. @name is @mmap's, and lasts. */
void anon_map__map(struct anon_map *anon_map, const struct mmap_record *mmap, const char *name);

/* NULL if @address is in no anonymous memory that we know of. */
struct region *anon_map__find(struct anon_map *anon_map, u64 address);

/* Names the memory around a thread's stack pointer, if that looks like a stack. */
void anon_map__claim_stack(struct anon_map *anon_map, s32 tid, u64 pointer);

#endif /* FAULTLINE_FAULTS_MEMORY_ANON_MAP_H */
