/* SPDX-License-Identifier: GPL-2.0-only */
/* `diff` puts rows of several recordings side by side. They meet by name, as addresses differ. */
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

struct comparison_style {
	const char *separator; /* NULL to line the columns up */
	bool quiet, periods, formulas;
};

struct compared_row {
	const char *names;
	struct weight *weights; /* one for each recording */
};

struct comparison {
	struct comparison_options options;
	size_t recordings;
	bool of_durations; /* times are compared as they are, and other periods as shares */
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

void comparison__add_histogram(struct comparison *comparison, size_t recording,
			       const struct histogram *histogram);

/* Ranks the rows and prints them, after the last addition. */
void comparison__print(struct out *out, struct comparison *comparison,
		       const struct comparison_style *style);

#endif /* FAULTLINE_REPORT_COMPARISON_H */
