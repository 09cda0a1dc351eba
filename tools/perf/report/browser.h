/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The browser lets the user move through a report on a terminal, whether the report is of a file or
 * live. Its main page is an outline of one event's histogram, and a listing may cover that page.
 * browser.c acts on keys, and browser_draw.c paints the screen.
 */
#ifndef FAULTLINE_REPORT_BROWSER_H
#define FAULTLINE_REPORT_BROWSER_H

#include "report/listing.h"
#include "report/outline.h"
#include "report/text.h"
#include "report/rows.h"
#include "term/terminal.h"

#define LONGEST_SEARCH 200

/* A cursor in a list, and the part of the list that is on the screen. */
struct scroll {
	size_t cursor, top;
	u32 skip; /* how many columns are scrolled off to the left */
};

enum browser_answer {
	BROWSER_DONE,
	BROWSER_QUIT,
	BROWSER_UNKNOWN_KEY,
};

struct browser {
	/* The owner may set these at any time. NULL leaves one out. */
	const char *summary; /* replaces the event's totals in the title */
	const char *more_help; /* describes the keys that the owner handles */
	const char *message; /* stays in the last row until the next key */

	struct terminal *terminal;
	struct aggregator *aggregator;
	struct notes *notes;
	struct row_style row_style;

	size_t event; /* the index of the event that is shown */
	bool event_is_chosen; /* if not, the first event with samples is shown */
	struct histogram histogram;
	struct row_printer rows;
	struct outline outline;
	struct scroll scroll;
	u64 selected; /* the ID of the line that the cursor follows; 0 if it stays at the top */

	char *thread_name, *binary_name; /* what the user zoomed into, or NULL */
	char search[LONGEST_SEARCH + 1];
	bool typing;

	struct listing listing;
	struct scroll listing_scroll;
};

/* Takes over the terminal, or returns NULL. The aggregator must have the thread key. */
struct browser *browser__new(struct aggregator *aggregator, const struct report_style *style,
			     struct notes *notes, struct error *err);
void browser__delete(struct browser *browser);

/* After the report has changed, this must be called before any other of these functions. */
void browser__reload(struct browser *browser);
enum browser_answer browser__press(struct browser *browser, int key);
/* With @anew, the whole screen is written and not only what has changed. */
void browser__draw(struct browser *browser, bool anew);
/* Returns how many lines of a list the screen has room for. */
size_t browser__page_size(const struct browser *browser);

/* Shows a report that does not change, until the user leaves. */
int report__browse(struct aggregator *aggregator, const struct report_style *style,
		   struct notes *notes, struct error *err);

#endif /* FAULTLINE_REPORT_BROWSER_H */
