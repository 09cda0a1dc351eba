/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A listing is a page that covers the browser's outline: the help, the notes, or the instructions, source lines,
 * threads or binaries of one row. It copies its text, so it outlives the histogram that it was made
 * from.
 */
#ifndef FAULTLINE_REPORT_LISTING_H
#define FAULTLINE_REPORT_LISTING_H

#include "aggregate/row_parts.h"

enum listing_kind {
	LISTING_NONE,
	LISTING_TEXT,
	LISTING_LINES,
	LISTING_INSTRUCTIONS,
	LISTING_THREADS,
	LISTING_BINARIES,
};

struct listing_item {
	const char *text;
	const char *name; /* the line, thread or binary; NULL in plain text */
	u32 tid;
	double children, self; /* percentages */
};

/* A zeroed listing is valid, and means that none is shown. */
struct listing {
	enum listing_kind kind;
	const char *title, *heading;
	VEC(struct listing_item) items;
	struct names names;
};

void listing__exit(struct listing *listing);

/* Each of these replaces what @listing held. */
void listing__of_text(struct listing *listing, const char *title, const char *text, size_t columns);
/* If @function is not NULL, it is the function in @row's call graph that is broken down. */
void listing__of_row(struct listing *listing, enum listing_kind kind,
		     const struct histogram *histogram, const struct row *row,
		     const struct site_function *function);

/* This one returns the index of the costliest instruction. */
size_t listing__of_instructions(struct listing *listing, const struct histogram *histogram,
				const struct row *row, const struct site_function *function);

#endif /* FAULTLINE_REPORT_LISTING_H */
