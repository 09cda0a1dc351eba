/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the text, CSV and JSON of `stat`, in perf's columns. */
#ifndef FAULTLINE_STAT_COUNTS_TABLE_H
#define FAULTLINE_STAT_COUNTS_TABLE_H

#include "stat/counts.h"
#include "base/out.h"

struct counts_style {
	const char *separator; /* selects CSV unless it is NULL */
	bool json;
	bool thousands; /* group the digits of the text's counts */
};

/* Prints a whole measurement. The times in user and kernel mode come from @result. */
void counts_table__print(struct out *out, const struct counts_style *style,
			 const struct counts *counts, const struct target *target,
			 const struct workload_result *result);

/* Prints the interval that ended at @time_ns. Intervals are numbered from 0. */
void counts_table__print_interval(struct out *out, const struct counts_style *style,
				  const struct counts *counts, u64 time_ns, u64 number);

#endif /* FAULTLINE_STAT_COUNTS_TABLE_H */
