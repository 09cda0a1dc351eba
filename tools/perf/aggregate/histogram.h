/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram holds the rows of a report, for one event or for a group of them side by side. */
#ifndef FAULTLINE_AGGREGATE_HISTOGRAM_H
#define FAULTLINE_AGGREGATE_HISTOGRAM_H

#include "aggregate/call_paths.h"
#include "aggregate/filter.h"
#include "aggregate/labels.h"
#include "aggregate/sums.h"

/* What one event has in one row. */
struct amounts {
	struct weight self;
	u64 children; /* a period, which includes that of @self */
	u64 kernel, user; /* parts of @self's period */
};

struct row {
	u32 number; /* counts up from 0, in the order of creation */
	bool unresolved; /* its first frame has no symbol */
	union key_value *values; /* one for each key */
	struct amounts *amounts; /* one for each member */
};

/* Narrows a histogram after the samples have been added up. All zeroes leaves it whole. */
struct focus {
	bool on_thread; /* only if the layout has the thread key */
	u32 tid;
	const char *binary; /* its name, or NULL */
};

struct histogram_options {
	struct focus focus;
	bool children;
	bool graphs;
	bool inward; /* the graphs go from callers to callees */
	bool relative; /* percentages are of what the filter lets through */
};

struct member {
	const struct event *event;
	const struct sums *sums;
	struct weight total; /* what percentages are of */
};

/* The caller sets the members before @rows, and the rest start as zeroes. */
struct histogram {
	const struct measure *measure;
	const struct layout *layout;
	struct key_store *store;
	struct labels *labels;
	struct filter *filter;
	struct histogram_options options;
	VEC(struct member) members;

	VEC(struct row *) rows; /* in the layout's order */
	struct call_paths paths; /* of the first member */
	struct arena arena;
};

void histogram__build(struct histogram *histogram);
void histogram__exit(struct histogram *histogram);

/* The samples or the period. */
u64 amounts__get(const struct amounts *amounts, enum metric metric);

/* False if the focus is on another thread than that of @context, the values of a sum's keys. */
bool histogram__covers(const struct histogram *histogram, const union key_value *context);

/* Whatever the filter and the focus leave of them. */
bool histogram__has_samples(const struct histogram *histogram);
/* True if the row has at least this share of the first member. */
bool histogram__reaches(const struct histogram *histogram, const struct row *row, double percent);

#endif /* FAULTLINE_AGGREGATE_HISTOGRAM_H */
