/* SPDX-License-Identifier: GPL-2.0-only */
/* A report in the text of `perf report --stdio`, which scripts parse. */
#ifndef FAULTLINE_OUTPUT_REPORT_TEXT_H
#define FAULTLINE_OUTPUT_REPORT_TEXT_H

#include "analysis/report.h"
#include "output/call_graph.h"

struct report_style {
	struct graph_style graph; /* its separator and skip_first follow from the rest */
	const char *separator;
	double percent_limit;
	bool colour;
	bool quiet; /* no comments */
	bool show_empty; /* events without samples too */
};

/* @options are those that the report was made with. */
void report__print(struct out *out, struct report *report, const struct report_options *options,
		   const struct report_style *style);

#endif /* FAULTLINE_OUTPUT_REPORT_TEXT_H */
