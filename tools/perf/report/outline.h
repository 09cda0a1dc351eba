/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram as a list of lines: its rows, and the parts of their call graphs that are unfolded. */
#ifndef FAULTLINE_REPORT_OUTLINE_H
#define FAULTLINE_REPORT_OUTLINE_H

#include "aggregate/call_tree.h"
#include "aggregate/histogram.h"

enum fold {
	FOLD_NONE, /* there is nothing below it */
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_LINK, /* all chains of the line above go on to it, so it has the same weight */
};

struct outline_line {
	u64 id; /* made from names, so it is the same in a later histogram */
	const struct row *row;
	u64 period;
	u32 label; /* unless it is the row itself */
	u32 depth; /* 0 for the row itself */
	u32 parent; /* the line that folds it away; a row's is itself */
	enum fold fold;
};

struct outline {
	/* Change these at will, and then build. */
	bool inward;
	double percent_limit; /* of rows */
	double threshold; /* a percentage of their row, below which branches are left out */
	const char *search; /* only rows whose names contain this; NULL for all */

	VEC(struct outline_line) lines;
	struct table open; /* by ID */
};

void outline__init(struct outline *outline);
void outline__exit(struct outline *outline);

/* The lines hold as long as @histogram does. */
void outline__build(struct outline *outline, const struct histogram *histogram);

/* These take effect with the next build. With @deeply, all branches below are opened too. */
void outline__open(struct outline *outline, const struct outline_line *line, bool deeply);
void outline__close(struct outline *outline, const struct outline_line *line);

#endif /* FAULTLINE_REPORT_OUTLINE_H */
