/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits on a run's faults, such as p99>2ms, which hold when the comparison is false. */
#ifndef FAULTLINE_FAULTS_BUDGET_H
#define FAULTLINE_FAULTS_BUDGET_H

#include "faults/summary.h"

enum budget_figure {
	BUDGET_PERCENTILE,
	BUDGET_MAX,
	BUDGET_TOTAL,
	BUDGET_POPULATE, /* these three are in the order of enum incident_kind */
	BUDGET_FORK,
	BUDGET_THROTTLED,

	/* The rest are counts. */
	BUDGET_FAULTS,
	BUDGET_MAJOR,
	BUDGET_LOST,
};

struct fault_limit {
	char *text; /* as typed */
	enum budget_figure figure;
	u64 parts_per_million; /* of a percentile */
	u64 bound;
	bool or_equal;
};

/* All zeroes is a budget without limits. */
struct fault_budget {
	struct fault_limit *items;
	size_t count, capacity;
};

/* Adds limits that commas separate. */
int fault_budget__parse(struct fault_budget *budget, const char *list, struct error *err);
void fault_budget__exit(struct fault_budget *budget);

enum limit_outcome {
	LIMIT_HOLDS,
	LIMIT_BROKEN,
	LIMIT_IN_DOUBT, /* the faults that were not timed may have broken it */
};

/* Sets *@measured to the figure that @limit is about. */
enum limit_outcome fault_limit__check(const struct fault_limit *limit, struct fault_summary *faults,
				      u64 *measured);

static inline bool fault_limit__is_exceeded(const struct fault_limit *limit, u64 value)
{
	return value > limit->bound || (limit->or_equal && value == limit->bound);
}

static inline bool fault_limit__is_stall(const struct fault_limit *limit)
{
	return limit->figure >= BUDGET_POPULATE && limit->figure <= BUDGET_THROTTLED;
}

static inline bool fault_limit__is_time(const struct fault_limit *limit)
{
	return limit->figure < BUDGET_FAULTS;
}

#endif /* FAULTLINE_FAULTS_BUDGET_H */
