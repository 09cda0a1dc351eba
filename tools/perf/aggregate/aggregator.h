/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The aggregator is the one engine behind report, top, diff, export and faults. It pulls observations
 * from a stream, filters them, and adds them up by their keys and stacks. A histogram is a snapshot of
 * those sums, and aggregate/decay.h lets them fade.
 */
#ifndef FAULTLINE_AGGREGATE_AGGREGATOR_H
#define FAULTLINE_AGGREGATE_AGGREGATOR_H

#include "aggregate/histogram.h"

/* CHOICE_DEFAULT leaves it to what the recording holds. */
enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO,
};

/* All zeroes gives the defaults of `report`. */
struct aggregator_options {
	struct layout_options layout; /* the aggregator sets children, and default_sort if NULL */
	struct filter_options filter;
	struct sites_options sites;
	enum label_detail label_detail;
	enum choice graphs, inward;
	enum choice branches; /* count the branches in the samples, not the samples */
	enum choice grouped; /* CHOICE_YES makes one group of all events, if there is none */
	bool no_children;
	bool by_weight; /* a sample counts by its weight, not by its period */
	bool relative;
	bool bare_symbols; /* print functions without their mode */

	/* These are for callers that read the sums themselves. */
	bool keep_stacks; /* even if no histogram would need them */
	bool keep_moments; /* memory then grows with the number of observations */
	bool drop_filtered; /* what the filter refuses is in no sum and no total */
};

/* These options tell observations apart by @keys alone, and keep each event by itself. */
#define FLAT_AGGREGATION(keys)                               \
	((struct aggregator_options){ .layout.sort = (keys), \
				      .no_children = true,   \
				      .graphs = CHOICE_NO,   \
				      .branches = CHOICE_NO, \
				      .grouped = CHOICE_NO })

struct aggregator {
	struct stream *stream;
	struct aggregator_options options;
	struct filter *filter;
	struct key_store store;
	struct labels labels;
	struct layout layout;
	struct histogram_options view;
	bool branches;
	enum choice grouped;
	bool hide_kernel, hide_user; /* the owner may set these at any time */

	VEC(struct sums) series; /* by event */
	VEC(u32) group_ends; /* by event: the index after the last event that it leads */
	struct sums *arrivals; /* by event, or NULL: new observations wait there for a decay */
	u64 first_time, last_time; /* of the observations in the sums */
	char *filter_text; /* the filter as it was typed, or NULL if there is none */
	struct weight offered, covered; /* all observations, and those at the filter's times */
	u64 without_branches; /* samples that were left out for having none */
};

/* @stream stays the caller's, and must outlive the aggregator. */
struct aggregator *aggregator__new(struct stream *stream, const struct aggregator_options *options,
				   struct notes *notes, struct error *err);
void aggregator__delete(struct aggregator *aggregator);

/*
 * Adds up the next observation that the filter accepts, and gives it to the caller too. It returns
 * as the stream's next() does, and may not be called after STREAM_END.
 */
int aggregator__next(struct aggregator *aggregator, struct observation *observation,
		     struct error *err);

/* Adds up observations until the stream is idle or has ended, and returns which, or -1. */
int aggregator__catch_up(struct aggregator *aggregator, struct error *err);

/* Adds up all the observations that are left. */
int aggregator__run(struct aggregator *aggregator, struct error *err);

/*
 * Builds the histogram that @event heads, for histogram__exit(). It returns false if the event heads
 * none, because it is a member of another's.
 */
bool aggregator__histogram(struct aggregator *aggregator, const struct event *event,
			   struct histogram *histogram);

bool aggregator__is_empty(const struct aggregator *aggregator);

/* Tells the user what the numbers leave out. */
void aggregator__note_gaps(const struct aggregator *aggregator, struct notes *notes);

#endif /* FAULTLINE_AGGREGATE_AGGREGATOR_H */
