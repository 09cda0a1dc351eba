/* SPDX-License-Identifier: GPL-2.0-only */
/* A layout says what tells rows apart, what orders them and what they show: --sort and --fields. */
#ifndef FAULTLINE_AGGREGATE_LAYOUT_H
#define FAULTLINE_AGGREGATE_LAYOUT_H

#include "aggregate/sort_keys.h"

#define MOST_KEYS 64

enum metric {
	METRIC_NONE,
	METRIC_OVERHEAD,
	METRIC_CHILDREN,
	METRIC_KERNEL,
	METRIC_USER,
	METRIC_SAMPLES,
	METRIC_PERIOD,
};

/* A metric, or with METRIC_NONE one of the keys. */
struct column {
	enum metric metric;
	u32 key;
};

struct columns {
	struct column *items;
	size_t count, capacity;
};

struct layout_options {
	const char *sort, *fields; /* as typed, or NULL; a leading + adds to the default */
	const char *default_sort;
	const struct measure *other_measure; /* one that a flag of its name would choose, or NULL */
	bool children;
	bool own_keys; /* add all the keys that only the measure has */
	bool threads; /* keep threads apart in the sums, so that a histogram can focus on one */
	bool show_samples, show_period, show_modes;
};

struct layout {
	VEC(struct sort_key) keys;
	bool has_thread_key; /* the last key is the thread, and does not tell rows apart */
	struct columns shown;
	struct columns order; /* the most significant first */
	struct names names;
};

/* Call layout__exit() whether it fails or not. */
int layout__init(struct layout *layout, const struct layout_options *options,
		 const struct measure *measure, const struct events *events, struct error *err);
void layout__exit(struct layout *layout);

/* The number of values that name a row. A table's key cannot be empty. */
static inline size_t layout__row_size(const struct layout *layout)
{
	return layout->keys.count ?: 1;
}

#endif /* FAULTLINE_AGGREGATE_LAYOUT_H */
