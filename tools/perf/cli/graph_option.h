/* SPDX-License-Identifier: GPL-2.0-only */
/* The value of report's -g. */
#ifndef FAULTLINE_CLI_GRAPH_OPTION_H
#define FAULTLINE_CLI_GRAPH_OPTION_H

#include "aggregate/aggregator.h"
#include "report/graph_text.h"

/* Words and up to two numbers, in any order. NULL is -g without a value. */
int graph_option__parse(const char *text, struct report_options *report, struct graph_style *style,
			struct error *err);

/* From 0 to 100. */
int graph_option__parse_percent(const char *text, double *percent, struct error *err);

#endif /* FAULTLINE_CLI_GRAPH_OPTION_H */
