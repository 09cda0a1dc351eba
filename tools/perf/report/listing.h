/* SPDX-License-Identifier: GPL-2.0-only */
/* The browser's other pages. Each is text of its own, so it outlives the histogram that it is of. */
#ifndef FAULTLINE_REPORT_LISTING_H
#define FAULTLINE_REPORT_LISTING_H

#include "aggregate/row_parts.h"

enum listing_kind {
	LISTING_NONE,
	LISTING_TEXT,
	LISTING_LINES,
	LISTING_THREADS,
	LISTING_BINARIES,
};

struct listing_item {
	const char *text;
	const char *name; /* of the part of a row that it stands for; NULL in plain text */
	u32 tid;
	double children, self; /* percentages */
};

/* All zeroes is no listing. */
struct listing {
	enum listing_kind kind;
	const char *title, *heading;
	VEC(struct listing_item) items;
	struct names names;
};

void listing__exit(struct listing *listing);

/* Each of these replaces what @listing held. */
void listing__of_text(struct listing *listing, const char *title, const char *text, size_t columns);
/* The source lines, threads or binaries of a row. @function is as for row_parts__collect(). */
void listing__of_row(struct listing *listing, enum listing_kind kind,
		     const struct histogram *histogram, const struct row *row,
		     const struct site_function *function);

#endif /* FAULTLINE_REPORT_LISTING_H */
