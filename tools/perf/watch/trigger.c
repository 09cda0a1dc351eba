// SPDX-License-Identifier: GPL-2.0-only
#include "watch/trigger.h"

#define MILLION 1000000

void trigger__init(struct trigger *trigger, const struct fault_budget *limits)
{
	*trigger = (struct trigger){ .limits = limits };
	trigger->last.above = xcalloc(limits->count, sizeof(u64));
	trigger->current.above = xcalloc(limits->count, sizeof(u64));
}

void trigger__exit(struct trigger *trigger)
{
	free(trigger->last.above);
	free(trigger->current.above);
}

u64 trigger__threshold(const struct fault_budget *limits)
{
	u64 ns = U64_MAX;

	vec__for_each(limits, limit) {
		if (limit->figure == BUDGET_PERCENTILE || limit->figure == BUDGET_MAX)
			ns = min_u64(ns, limit->bound);
	}
	return ns;
}

static void add_time(struct trigger_sums *sums, u64 ns)
{
	sums->figures[BUDGET_MAX] = max_u64(sums->figures[BUDGET_MAX], ns);
	sums->figures[BUDGET_TOTAL] += ns;
}

void trigger__add_fault(struct trigger *trigger, u64 ns, bool major)
{
	add_time(&trigger->current, ns);
	trigger->current.figures[BUDGET_FAULTS]++;
	trigger->current.figures[BUDGET_MAJOR] += major;
	for (size_t i = 0; i < trigger->limits->count; i++)
		trigger->current.above[i] +=
			fault_limit__is_exceeded(&trigger->limits->items[i], ns);
}

void trigger__add_quick(struct trigger *trigger, const struct quick_faults *quick)
{
	trigger->current.figures[BUDGET_TOTAL] += quick->ns;
	trigger->current.figures[BUDGET_FAULTS] += quick->count;
	trigger->current.figures[BUDGET_MAJOR] += quick->major ? quick->count : 0;
}

void trigger__add_stall(struct trigger *trigger, const struct incident *stall)
{
	add_time(&trigger->current, stall->ns);
	trigger->current.figures[BUDGET_POPULATE + stall->kind] += stall->ns;
}

void trigger__add_lost(struct trigger *trigger, u64 faults)
{
	trigger->current.figures[BUDGET_LOST] += faults;
}

static u64 figure(const struct trigger *trigger, enum budget_figure which)
{
	u64 last = trigger->last.figures[which], current = trigger->current.figures[which];

	return which == BUDGET_MAX ? current : last + current;
}

/* The percentile is above its bound if fewer faults than its rank are within it. */
static bool percentile_is_exceeded(const struct trigger *trigger, size_t index)
{
	u64 faults = figure(trigger, BUDGET_FAULTS);
	u64 rank =
		(faults * trigger->limits->items[index].parts_per_million + MILLION - 1) / MILLION;

	return faults - trigger->last.above[index] - trigger->current.above[index] < rank;
}

const struct fault_limit *trigger__check(const struct trigger *trigger, bool step_is_over)
{
	for (size_t i = 0; i < trigger->limits->count; i++) {
		const struct fault_limit *limit = &trigger->limits->items[i];

		if (limit->figure == BUDGET_PERCENTILE ?
			    step_is_over && percentile_is_exceeded(trigger, i) :
			    fault_limit__is_exceeded(limit, figure(trigger, limit->figure)))
			return limit;
	}
	return NULL;
}

void trigger__step(struct trigger *trigger)
{
	u64 *spare = trigger->last.above;

	trigger->last = trigger->current;
	trigger->current =
		(struct trigger_sums){ .above = memset(spare, 0,
						       trigger->limits->count * sizeof(*spare)) };
}
