/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up a profile's samples, and makes histograms of them whenever it is asked. */
#ifndef FAULTLINE_AGGREGATE_AGGREGATOR_H
#define FAULTLINE_AGGREGATE_AGGREGATOR_H

#include "faults/source/fault.h"
#include "aggregate/histogram.h"

/* CHOICE_DEFAULT leaves it to what the recording holds. */
enum choice {
	CHOICE_DEFAULT,
	CHOICE_YES,
	CHOICE_NO,
};

/* All zeroes gives the defaults. */
struct report_options {
	struct layout_options layout; /* the report sets children, and default_sort if it is NULL */
	struct filter_options filter;
	struct sites_options sites;
	enum label_detail label_detail;
	enum choice graphs, inward;
	enum choice branches; /* count the branches in the samples, not the samples */
	enum choice grouped; /* CHOICE_YES makes one group of all events, if there is none */
	bool no_children;
	bool by_weight; /* a sample counts by its weight, not by its period */
	bool relative;
};

struct report {
	struct resolver *resolver;
	const struct recording *recording;
	const struct events *events;
	struct filter *filter;
	struct key_store store;
	struct labels labels;
	struct layout layout;
	struct histogram_options view;
	bool branches, by_weight;
	enum choice grouped;
	VEC(struct tally) tallies; /* by event */
	VEC(u32) group_ends; /* by event: the index after the last event that it leads */
	struct tally *arrivals; /* by event, or NULL: new samples wait there, out of histograms */
	u64 lost_records, lost_samples; /* by the two kinds of record, which may tell of one loss */
	u64 without_branches; /* samples that were left out for that */
};

struct report *report__new(struct resolver *resolver, const struct recording *recording,
			   const struct report_options *options, struct notes *notes,
			   struct error *err);
void report__delete(struct report *report);

/* Takes a record of any type. */
void report__add(struct report *report, const struct item *item);
/* Takes a fault as a sample of the first event, with its duration as the period. */
void report__add_fault(struct report *report, const struct fault *fault);
/* A report of faults may have only such keys: those of code and of threads. */
bool report__can_sort_faults(const struct sort_key *key);

/*
 * Builds the histogram that @event heads, for histogram__exit(). False if it heads none, because
 * it is a member of another's.
 */
bool report__histogram(struct report *report, const struct event *event,
		       struct histogram *histogram);

static inline u64 report__lost(const struct report *report)
{
	return max_u64(report->lost_records, report->lost_samples);
}

/* Tells the user what the numbers leave out. */
void report__note_gaps(const struct report *report, struct notes *notes);

#endif /* FAULTLINE_AGGREGATE_AGGREGATOR_H */
