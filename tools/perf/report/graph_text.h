/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the call graph under a report's row, in any of perf's four forms. */
#ifndef FAULTLINE_REPORT_GRAPH_TEXT_H
#define FAULTLINE_REPORT_GRAPH_TEXT_H

#include "aggregate/histogram.h"

enum graph_form {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL, /* percentages are of the parent, not of all rows */
	GRAPH_FLAT,
	GRAPH_FOLDED,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_style {
	enum graph_form form;
	enum graph_value value;
	double threshold; /* branches below this percentage are left out */
	u64 limit; /* the most branches at a node, or chains; 0 for no limit */
	const char *separator; /* between folded frames */
	bool skip_first; /* leave out the first frame if all chains share it */
};

struct graph_printer *graph_printer__new(struct out *out, const struct histogram *histogram,
					 const struct graph_style *style);
void graph_printer__delete(struct graph_printer *printer);
void graph_printer__print(struct graph_printer *printer, const struct row *row);

#endif /* FAULTLINE_REPORT_GRAPH_TEXT_H */
