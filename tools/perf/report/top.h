/* SPDX-License-Identifier: GPL-2.0-only */
/* This shows a live profile as it changes: in the browser, or as one table of text after another. */
#ifndef FAULTLINE_REPORT_TOP_H
#define FAULTLINE_REPORT_TOP_H

#include "perfdata/source.h"
#include "report/text.h"

struct top_options {
	struct report_style style;
	bool browse;
	bool shares_terminal; /* a command of ours may read from it and write to it */
	u64 interval_ns;
	u64 entries; /* the rows in a table of text; 0 for a screenful */
	u64 refreshes; /* stop after so many; 0 for never */

	/* The user can change these while it runs. */
	bool zero; /* keep nothing from one interval to the next */
	bool hide_kernel, hide_user;
};

/* Runs a new aggregator of the live @source. When the records end, it prints the last table. */
int top__show(struct out *out, struct aggregator *aggregator, struct source *source,
	      const struct top_options *options, struct notes *notes, struct error *err);

#endif /* FAULTLINE_REPORT_TOP_H */
