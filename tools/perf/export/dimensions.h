/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The dimensions give names to the traits in a cube, once the run is over and its faults can be judged.
 * Each kind of name is a dimension, whose members are ranked by their values.
 */
#ifndef FAULTLINE_EXPORT_DIMENSIONS_H
#define FAULTLINE_EXPORT_DIMENSIONS_H

#include "export/cube.h"
#include "export/flame.h"
#include "faults/summary.h"

struct dimension_member {
	const char *name; /* safe to print; equal names have one address */
	u64 value;
	struct binary *binary; /* of a function, or NULL */
	struct axis places; /* of a mapping */
	struct fault_row *row; /* its row in the summary; NULL unless it has exactly one */
	u32 rows;
	u32 rank; /* 0 for the largest */
	enum box_kind kind; /* of a function */
	bool is_file;
};

struct dimension {
	VEC(struct dimension_member) members;
	VEC(u32) by_rank;
	struct table numbers;
};

enum {
	PROCESSES,
	CGROUPS,
	MAPPINGS,
	TABLE_DIMENSIONS
};

/* The root of the call tree is node 0, and each node comes after its caller. */
struct call_node {
	u32 caller, function;
	u64 total;
};

/* This is what one part of a fault turned out to be. A sample has all zeroes. */
struct outcome {
	u8 cause, wait, finding;
	/* A fault counts once in all, once in a wait and once in a finding: with the first such part. */
	u8 is_first, is_first_of_wait, is_first_of_finding;
	u16 padding;
};

struct named_traits {
	bool is_used; /* it is of the profile's series */
	u32 node;
	u32 members[TABLE_DIMENSIONS];
	struct outcome outcome;
};

struct dimensions {
	const struct cube *cube;
	struct profile *profile;
	struct fault_summary *faults; /* NULL for samples */
	struct dimension functions, tables[TABLE_DIMENSIONS];
	VEC(struct call_node) nodes;
	struct table node_numbers;
	VEC(struct named_traits) traits; /* in the cube's order */
};

void dimensions__init(struct dimensions *names, const struct cube *cube, struct profile *profile,
		      struct fault_summary *faults);
void dimensions__exit(struct dimensions *names);

#endif /* FAULTLINE_EXPORT_DIMENSIONS_H */
