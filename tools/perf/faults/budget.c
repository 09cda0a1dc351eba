// SPDX-License-Identifier: GPL-2.0-only
#include "faults/budget.h"

#include "base/text.h"

static int parse_figure(struct fault_limit *limit, const char *name, struct error *err)
{
	static const char *const names[] = {
		[BUDGET_MAX] = "max",	  [BUDGET_TOTAL] = "total", [BUDGET_FAULTS] = "faults",
		[BUDGET_MAJOR] = "major", [BUDGET_LOST] = "lost",
	};
	u64 percent;

	for (size_t i = BUDGET_MAX; i < ARRAY_SIZE(names); i++) {
		limit->figure = i;
		if (!strcmp(name, names[i]))
			return 0;
	}
	if (name[0] != 'p' || text__parse_u64(name + 1, &percent, err) || !percent || percent > 100)
		return error__usage(
			err, "'%s' is none of p1 to p100, max, total, faults, major and lost.",
			name);
	limit->figure = BUDGET_PERCENTILE;
	limit->percent = percent;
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

static u64 measure(const struct fault_limit *limit, struct fault_summary *faults)
{
	switch (limit->figure) {
	case BUDGET_PERCENTILE:
		return latency__percentile(&faults->all, limit->percent);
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

bool fault_limit__is_broken(const struct fault_limit *limit, struct fault_summary *faults,
			    u64 *measured)
{
	*measured = measure(limit, faults);
	return *measured > limit->bound || (limit->or_equal && *measured == limit->bound);
}
