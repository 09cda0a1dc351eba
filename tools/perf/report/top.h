/* SPDX-License-Identifier: GPL-2.0-only */
/* A live profile as it changes: in the browser, or as one table of text after another. */
#ifndef FAULTLINE_REPORT_TOP_H
#define FAULTLINE_REPORT_TOP_H

#include "report/live_profile.h"
#include "report/text.h"

struct top_style {
	struct report_style report;
	bool browse;
	bool shares_terminal; /* a command of ours may read from it and write to it */
	u64 entries; /* the rows in a table of text; 0 for a screenful */
	u64 refreshes; /* stop after so many; 0 for never */
};

/* When the records end, it prints the last table. Gives 0 or -1. */
int top__show(struct out *out, struct live_profile *live, const struct top_style *style,
	      struct notes *notes, struct error *err);

#endif /* FAULTLINE_REPORT_TOP_H */
