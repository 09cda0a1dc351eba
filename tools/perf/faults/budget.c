// SPDX-License-Identifier: GPL-2.0-only
#include "faults/budget.h"

#include "base/text.h"

#define MILLION 1000000

static int parse_figure(struct fault_limit *limit, const char *name, struct error *err)
{
	static const char *const names[] = {
		[BUDGET_MAX] = "max",	    [BUDGET_TOTAL] = "total",
		[BUDGET_FAULTS] = "faults", [BUDGET_MAJOR] = "major",
		[BUDGET_LOST] = "lost",	    [BUDGET_POPULATE] = "populate",
		[BUDGET_FORK] = "fork",	    [BUDGET_THROTTLED] = "throttled",
	};
	u64 *parts = &limit->parts_per_million;

	for (size_t i = BUDGET_MAX; i < ARRAY_SIZE(names); i++) {
		limit->figure = i;
		if (!strcmp(name, names[i]))
			return 0;
	}
	if (name[0] != 'p' || text__parse_scaled(name + 1, MILLION / 100, parts, err) || !*parts ||
	    *parts > MILLION)
		return error__usage(
			err,
			"'%s' is none of a percentile such as p99.9, max, total, faults, major, lost, populate, fork and throttled.",
			name);
	limit->figure = BUDGET_PERCENTILE;
	return 0;
}

static int parse_bound(struct fault_limit *limit, const char *text, struct error *err)
{
	if (!fault_limit__is_time(limit))
		return text__parse_u64(text, &limit->bound, err);
	if (!text__ends_with(text, "s") && strcmp(text, "0") != 0)
		return error__usage(err, "'%s' needs a unit: ns, us, ms or s.", text);
	return text__parse_duration(text, 1, &limit->bound, err);
}

static int parse_limit(struct fault_limit *limit, char *text, struct error *err)
{
	char *bound = strchr(text, '>');

	limit->text = xstrdup(text);
	if (!bound)
		return error__usage(
			err,
			"'%s' is not a limit such as 'p99>2ms'. The quotes keep > from the shell.",
			text);
	*bound++ = '\0';
	limit->or_equal = *bound == '=';
	if (parse_figure(limit, text__trim(text), err))
		return -1;
	return parse_bound(limit, text__trim(bound + limit->or_equal), err);
}

int fault_budget__parse(struct fault_budget *budget, const char *list, struct error *err)
{
	char *copy __autofree = xstrdup(list), *rest = copy, *text;
	size_t before = budget->count;

	while ((text = text__next(&rest, LIST_SEPARATORS))) {
		if (parse_limit(vec__add(budget), text, err))
			return -1;
	}
	return budget->count > before ? 0 : error__usage(err, "give a limit, such as 'p99>2ms'.");
}

void fault_budget__exit(struct fault_budget *budget)
{
	vec__for_each(budget, limit)
		free(limit->text);
	vec__exit(budget);
}

/* The faults that were not timed count as slower than any that were. */
static u64 percentile(const struct fault_limit *limit, struct latency *timed, u64 untimed)
{
	u64 rank =
		((__uint128_t)(timed->count + untimed) * limit->parts_per_million + MILLION - 1) /
		MILLION;

	return rank > timed->count ? U64_MAX : latency__at_rank(timed, max_u64(rank, 1));
}

static u64 stall_ns(const struct fault_summary *faults, enum incident_kind kind)
{
	u64 ns = 0;

	vec__for_each(&faults->findings.incidents, sum)
		ns += sum->kind == kind ? sum->ns : 0;
	return ns;
}

static u64 measure(const struct fault_limit *limit, struct fault_summary *faults)
{
	if (fault_limit__is_stall(limit))
		return stall_ns(faults, limit->figure - BUDGET_POPULATE);
	switch (limit->figure) {
	case BUDGET_PERCENTILE:
		return percentile(limit, &faults->all, 0);
	case BUDGET_MAX:
		return faults->all.max_ns;
	case BUDGET_TOTAL:
		return faults->all.total_ns;
	case BUDGET_FAULTS:
		return faults->all.count;
	case BUDGET_MAJOR:
		return faults->major;
	default:
		return faults->coverage.lost;
	}
}

/*
 * Every exec has a few faults that fire no event. They count as faults, but they put a time in doubt
 * only if there are enough of them to leave the run incomplete.
 */
static u64 measure_worst(const struct fault_limit *limit, struct fault_summary *faults)
{
	const struct fault_coverage *coverage = &faults->coverage;
	u64 missing = fault_coverage__missing(coverage);
	u64 untimed = faults->findings.is_incomplete ? missing : coverage->lost;

	if (coverage->hidden_programs || (fault_limit__is_stall(limit) && !coverage->incidents))
		return U64_MAX;
	switch (limit->figure) {
	case BUDGET_PERCENTILE:
		return percentile(limit, &faults->all, untimed);
	case BUDGET_FAULTS:
		return faults->all.count + (coverage->threshold_ns ? untimed : missing);
	case BUDGET_MAJOR:
		return faults->major +
		       (coverage->unseen_major_is_known ? coverage->unseen_major : untimed);
	case BUDGET_LOST:
		return coverage->lost;
	default:
		return untimed ? U64_MAX : measure(limit, faults);
	}
}

enum limit_outcome fault_limit__check(const struct fault_limit *limit, struct fault_summary *faults,
				      u64 *measured)
{
	*measured = measure(limit, faults);
	if (fault_limit__is_exceeded(limit, *measured))
		return LIMIT_BROKEN;
	return fault_limit__is_exceeded(limit, measure_worst(limit, faults)) ? LIMIT_IN_DOUBT :
									       LIMIT_HOLDS;
}
