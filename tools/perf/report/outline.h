/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An outline is a histogram as a list of lines: its rows, and the unfolded parts of their call
 * graphs. It is built anew after every change, and remembers by their IDs which lines are open.
 */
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
	u32 label; /* the frame, if the line is in a call graph */
	u32 depth; /* 0 for the row itself */
	u32 parent; /* the line that folds it away; a row's is itself */
	enum fold fold;
};

struct outline {
	/* The owner may change these, which takes effect with the next build. */
	bool inward;
	double percent_limit; /* rows below this percentage are left out */
	double threshold; /* a percentage of their row, below which branches are left out */
	const char *search; /* rows whose names lack this are left out, unless it is NULL */

	VEC(struct outline_line) lines;
	struct table open; /* from a line's ID to how it was opened */
};

void outline__init(struct outline *outline);
void outline__exit(struct outline *outline);

/* The lines point into @histogram, and are valid as long as it is. */
void outline__build(struct outline *outline, const struct histogram *histogram);

/* These take effect with the next build. With @deeply, all branches below are opened too. */
void outline__open(struct outline *outline, const struct outline_line *line, bool deeply);
void outline__close(struct outline *outline, const struct outline_line *line);

#endif /* FAULTLINE_REPORT_OUTLINE_H */
