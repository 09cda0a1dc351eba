/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of several recordings side by side. Addresses differ between runs, so rows meet by name. */
#ifndef FAULTLINE_REPORT_COMPARISON_H
#define FAULTLINE_REPORT_COMPARISON_H

#include "aggregate/histogram.h"

enum computation {
	COMPUTE_DELTA_ABS,
	COMPUTE_DELTA,
	COMPUTE_RATIO,
	COMPUTE_WDIFF,
};

struct comparison_options {
	enum computation computation;
	u64 base_factor, other_factor; /* for COMPUTE_WDIFF */
	u64 order; /* the recording whose column ranks the rows; 0 is the baseline */
	bool baseline_only;
};

/* Ends each name of a row. No text that is safe to print holds it. */
#define NAME_END '\n'

struct compared_row {
	const char *names;
	struct weight *weights; /* one for each recording */
};

struct comparison {
	struct comparison_options options;
	size_t recordings;
	bool of_faults; /* times are compared as they are, and other periods as shares */
	VEC(const char *) headers; /* one for each name of a row */
	struct weight *totals; /* one for each recording */
	VEC(struct compared_row) rows;

	struct table positions;
	struct names names;
	struct arena arena;
};

void comparison__init(struct comparison *comparison, const struct comparison_options *options,
		      size_t recordings);
void comparison__exit(struct comparison *comparison);

/* Empties @names, a memory buffer. */
void comparison__add(struct comparison *comparison, size_t recording, struct out *names,
		     struct weight weight);
void comparison__add_histogram(struct comparison *comparison, size_t recording,
			       const struct histogram *histogram);

/* After the last addition. */
void comparison__rank(struct comparison *comparison);

/* A row's share of its recording, in percent, or its time. */
double comparison__amount(const struct comparison *comparison, const struct compared_row *row,
			  size_t recording);

/* Between the baseline and @recording. False for a ratio to nothing. */
bool comparison__compute(const struct comparison *comparison, const struct compared_row *row,
			 size_t recording, double *result);

#endif /* FAULTLINE_REPORT_COMPARISON_H */
