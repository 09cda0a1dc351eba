/* SPDX-License-Identifier: GPL-2.0-only */
/* This prints a report in the text of `perf report --stdio`, which scripts parse. */
#ifndef FAULTLINE_REPORT_TEXT_H
#define FAULTLINE_REPORT_TEXT_H

#include "aggregate/aggregator.h"
#include "report/graph_text.h"

struct report_style {
	struct graph_style graph; /* its separator and skip_first follow from the rest */
	const char *separator;
	double percent_limit;
	bool colour;
	bool quiet; /* no comments */
	bool show_empty; /* events without samples too */
};

void report__print(struct out *out, struct aggregator *aggregator,
		   const struct report_style *style);

#endif /* FAULTLINE_REPORT_TEXT_H */
