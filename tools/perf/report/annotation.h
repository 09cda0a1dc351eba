/* SPDX-License-Identifier: GPL-2.0-only */
/* An annotation is one function's instructions among its source lines, each with the samples that fell on it. */
#ifndef FAULTLINE_REPORT_ANNOTATION_H
#define FAULTLINE_REPORT_ANNOTATION_H

#include "aggregate/weight.h"
#include "base/names.h"
#include "resolve/resolver.h"

struct annotated_place {
	u64 offset;
	bool is_return; /* it lies inside a call, and not at the start of an instruction */
	struct weight self;
	u64 children; /* a period, which includes that of @self */
};

struct annotation_line {
	const char *text; /* safe to print */
	const char *place; /* "FILE:LINE" or "" for an instruction; NULL for a line of source */
	struct weight self;
	u64 children;
};

/* All zeroes is an empty one. */
struct annotation {
	struct binary *binary;
	const struct symbol *symbol;
	struct weight self;
	u64 children;
	VEC(struct annotated_place) places;

	VEC(struct annotation_line) lines;
	size_t hottest; /* the index of that line */
	struct names names;
};

void annotation__exit(struct annotation *annotation);

/* Every @frame must be in the same function. One without a symbol is ignored. */
void annotation__add(struct annotation *annotation, struct resolver *resolver, u32 frame,
		     struct weight self, u64 children);

/* Fills in the lines. It fails if the function's code cannot be had. */
int annotation__build(struct annotation *annotation, bool with_source, struct error *err);

/* Prints the costliest instructions, and then all the lines. */
void annotation__print(struct out *out, const struct annotation *annotation, const char *event,
		       const char *counted, bool shows_counts);

#endif /* FAULTLINE_REPORT_ANNOTATION_H */
