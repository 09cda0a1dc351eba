/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All the call chains of one event as a tree from the outermost frame down, in terms of a report's
 * rows and labels. Each row's share with its children, and its call graph, are read off this tree,
 * so the work goes by distinct path and not by sample times depth.
 */
#ifndef FAULTLINE_AGGREGATE_CALL_PATHS_H
#define FAULTLINE_AGGREGATE_CALL_PATHS_H

#include "aggregate/weight.h"
#include "base/vec.h"
#include "resolve/stacks.h"

/* Node 0 is the empty path, which also ends the lists of nodes. */
#define PATH_ROOT 0
#define NO_ROW U32_MAX

/* One frame of a path. */
struct step {
	u32 label;
	u32 row; /* the one that counts it among its children, or NO_ROW */
};

struct path_node {
	struct step step;
	u32 parent, first_child, sibling;
	u32 outer; /* the nearest ancestor with the same row */
	u32 next_of_row;
	struct weight total; /* of the paths that pass through it or end there */
};

/* The samples that were taken in one row, with one path. */
struct path_end {
	struct weight weight;
	u32 node;
	u32 row; /* or NO_ROW */
};

struct row_paths {
	u32 first_node;
	u32 first_end, end_count;
	u32 longest_inward, longest_outward; /* its longest chain, if graphs go either way */
	struct weight children; /* the samples that are its own or pass through it, each once */
};

struct call_paths {
	VEC(struct path_node) nodes; /* parents come first */
	VEC(struct path_end) ends; /* by row, once finished */
	struct row_paths *rows;

	/* Only until it is finished. */
	struct stacks index;
	struct table step_numbers;
	VEC(struct step) steps;
};

void call_paths__init(struct call_paths *paths);
void call_paths__exit(struct call_paths *paths);

u32 call_paths__number_step(struct call_paths *paths, struct step step);

/* The node for @parent's path and one more step, by its number. */
static inline u32 call_paths__extend(struct call_paths *paths, u32 parent, u32 step)
{
	return stacks__extend(&paths->index, (struct stack){ parent, step });
}

/* Call it after the last path has been added to @ends. It fills in @nodes and @rows. */
void call_paths__finish(struct call_paths *paths, size_t row_count);

#endif /* FAULTLINE_AGGREGATE_CALL_PATHS_H */
