/* SPDX-License-Identifier: GPL-2.0-only */
/* Lets the user move through a report on a terminal, whether it is of a file or live. */
#ifndef FAULTLINE_REPORT_BROWSER_H
#define FAULTLINE_REPORT_BROWSER_H

#include "report/listing.h"
#include "report/outline.h"
#include "report/text.h"
#include "report/rows.h"
#include "term/terminal.h"

#define LONGEST_SEARCH 200

/* A place in a list, and the part of the list that is on the screen. */
struct scroll {
	size_t cursor, top;
	u32 skip; /* columns */
};

enum browser_answer {
	BROWSER_DONE,
	BROWSER_QUIT,
	BROWSER_UNKNOWN_KEY,
};

struct browser {
	/* For the owner to set at any time. */
	const char *summary; /* in the title, in place of the event's totals; or NULL */
	const char *more_help; /* lines about the keys that the owner handles; or NULL */
	const char *message; /* in the last row, until the next key; or NULL */

	struct terminal *terminal;
	struct report *report;
	struct notes *notes;
	struct row_style row_style;

	size_t event; /* its index */
	bool event_is_chosen; /* otherwise it is the first with samples */
	struct histogram histogram;
	struct row_printer rows;
	struct outline outline;
	struct scroll scroll;
	u64 selected; /* the ID of the line that the cursor follows; 0 if it stays at the top */

	char *thread_name, *binary_name; /* of the report's focus */
	char search[LONGEST_SEARCH + 1];
	bool typing;

	struct listing listing;
	struct scroll listing_scroll;
};

/* @report has the thread key. With @faults, its samples are those of report__add_fault(). */
struct browser *browser__new(struct report *report, const struct report_style *style, bool faults,
			     struct notes *notes, struct error *err);
void browser__delete(struct browser *browser);

/* Call it whenever the report has changed, before anything else. */
void browser__reload(struct browser *browser);
enum browser_answer browser__press(struct browser *browser, int key);
/* @anew is as for terminal__show(). */
void browser__draw(struct browser *browser, bool anew);
/* How many lines of a list the screen has room for. */
size_t browser__page_size(const struct browser *browser);

/* Shows a report that does not change, until the user leaves. */
int report__browse(struct report *report, const struct report_style *style, struct notes *notes,
		   struct error *err);

#endif /* FAULTLINE_REPORT_BROWSER_H */
