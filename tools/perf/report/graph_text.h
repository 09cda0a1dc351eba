/* SPDX-License-Identifier: GPL-2.0-only */
/* The call graph under a report's row, in perf's four forms. */
#ifndef FAULTLINE_REPORT_GRAPH_TEXT_H
#define FAULTLINE_REPORT_GRAPH_TEXT_H

#include "aggregate/histogram.h"

enum graph_form {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL, /* shares are of the parent */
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
	double threshold; /* a percentage */
	u64 limit; /* of the branches at a node, or of chains; 0 for none */
	const char *separator; /* between folded frames */
	bool skip_first; /* leave out the first frame if all chains share it */
};

struct graph_printer *graph_printer__new(struct out *out, const struct histogram *histogram,
					 const struct graph_style *style);
void graph_printer__delete(struct graph_printer *printer);
void graph_printer__print(struct graph_printer *printer, const struct row *row);

#endif /* FAULTLINE_REPORT_GRAPH_TEXT_H */
