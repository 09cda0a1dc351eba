/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram's rows as columns of text, laid out as perf's. */
#ifndef FAULTLINE_REPORT_ROWS_H
#define FAULTLINE_REPORT_ROWS_H

#include "aggregate/histogram.h"

struct row_style {
	const char *separator; /* NULL for two spaces */
	u64 hidden_keys; /* a bit for each of the layout's keys */
	bool colour;
	bool narrow_binaries; /* keep no room for an address in the column of binaries */
};

/* How a percentage is coloured. */
enum heat {
	HEAT_NONE,
	HEAT_WARM,
	HEAT_HOT,
};

struct text_column {
	enum metric metric;
	const struct sort_key *key; /* without a metric */
	u32 key_index;
	const char *header;
	size_t width;
	bool to_the_right;
};

struct row_printer {
	struct out *out;
	const struct histogram *histogram;
	const char *separator;
	bool colour;
	VEC(struct text_column) columns;
	struct out cell;
};

void row_printer__init(struct row_printer *printer, struct out *out,
		       const struct histogram *histogram, const struct row_style *style);
void row_printer__exit(struct row_printer *printer);
void row_printer__print_headers(struct row_printer *printer);
void row_printer__print(struct row_printer *printer, const struct row *row);

/* Leaves one cell in @printer->cell, with no padding for a key, and gives its width. */
size_t row_printer__format(struct row_printer *printer, const struct text_column *column,
			   const struct row *row);
enum heat row_printer__heat(const struct row_printer *printer, const struct text_column *column,
			    const struct row *row);
enum heat heat_of(double percent);

/* Names the events that a histogram is of. */
void histogram__print_events(struct out *out, const struct histogram *histogram);

/* Dots take the place of the separator in a name, so that a line always splits the same way. */
void hide_separators(struct out *cell, const char *separator);

#endif /* FAULTLINE_REPORT_ROWS_H */
