/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns readings into stat's figures: scaled, averaged over runs, and set in proportion. */
#ifndef FAULTLINE_STAT_COUNTS_H
#define FAULTLINE_STAT_COUNTS_H

#include "stat/counting.h"

/* A mean that is updated one value at a time. */
struct average {
	u64 count;
	double mean, squares;
};

/* Returns the standard error of the mean: the second function as a percentage of the mean. */
double average__error(const struct average *average);
double average__relative_error(const struct average *average);

struct count_row {
	const struct event_request *request;
	s32 cpu; /* -1 for the sum over all CPUs */
	struct average value; /* in the event's unit, over the runs in which it was counted */
	struct average enabled_ns, running_ns;
};

struct counts {
	VEC(struct count_row) rows;
	struct average elapsed_ns;
	bool unscaled; /* leave the counts of multiplexed events as they were read */
};

/* A figure that puts a count in proportion. */
struct metric {
	double value;
	const char *unit; /* NULL if there is none */
	int decimals;
	bool is_percent;
};

/* Adds a run. All of them must have the same rows. */
void counts__add(struct counts *counts, const struct readings *readings);

/* Leaves @counts empty and ready for other runs. */
void counts__exit(struct counts *counts);

struct metric counts__metric(const struct counts *counts, const struct count_row *row);

/* The name is to be freed. */
char *count_row__name(const struct count_row *row);
const char *count_row__unit(const struct count_row *row);
bool count_row__is_whole_number(const struct count_row *row);

/* Returns the percentage of its enabled time in which the event had a counter. */
double count_row__percent_running(const struct count_row *row);

#endif /* FAULTLINE_STAT_COUNTS_H */
