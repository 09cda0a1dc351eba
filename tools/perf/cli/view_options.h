/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that say how a profile is shown, for report and top. */
#ifndef FAULTLINE_CLI_VIEW_OPTIONS_H
#define FAULTLINE_CLI_VIEW_OPTIONS_H

#include "cli/input_options.h"
#include "report/text.h"

struct view_choice {
	bool stdio, tui;
};

struct report_style view_options__default_style(void);
/* Returns 1 if the browser is to open, 0 if text is to be printed, or -1 with @err set. */
int view_options__wants_browser(const struct view_choice *choice, struct error *err);

/* Parses the value of -g: words and up to two numbers, in any order. NULL is a bare -g. */
int option__parse_graph(const char *text, struct aggregator_options *report,
			struct graph_style *style, struct error *err);

int option__parse_percent_limit(void *target, const char *value, struct error *err);
int option__parse_max_stack(void *max_stack, const char *value, struct error *err);
int option__parse_colour(void *colour, const char *value, struct error *err);

/* Faults are shown with their number and time, and all code without a symbol goes by its binary. */
void view_options__for_faults(struct aggregator_options *options);

/* clang-format off */
#define OPT_MAX_STACK(max_stack) \
	OPT_CALL(0, "max-stack", max_stack, "N", "keep the innermost N frames", \
		 option__parse_max_stack)

#define OPT_ROWS(report, style) \
	OPT_CALL(0, "percent-limit", style, "PERCENT", "hide smaller rows and branches", \
		 option__parse_percent_limit), \
	OPT_PERCENTAGE(&(report)->relative), \
	OPT_FLAG('n', "show-nr-samples", &(report)->layout.show_samples, "add a column of samples"), \
	OPT_FLAG(0, "show-total-period", &(report)->layout.show_period, "add a column of periods")

#define OPT_VIEW(choice, style) \
	OPT_FLAG(0, "stdio", &(choice)->stdio, "print text, also on a terminal"), \
	OPT_FLAG(0, "tui", &(choice)->tui, "open the browser, as it does on a terminal"), \
	OPT_CALL_OPTIONAL(0, "stdio-color", &(style)->colour, "WHEN", \
			  "colour the text: always, never or auto", option__parse_colour)
/* clang-format on */

#endif /* FAULTLINE_CLI_VIEW_OPTIONS_H */
