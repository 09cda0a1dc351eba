// SPDX-License-Identifier: GPL-2.0-only
/*
 *	filter RANGE	keep the branches whose source is in one of these ranges
 *	start ADDRESS	trace from the instruction at this address on
 *	stop ADDRESS	trace up to, but not, the instruction at this address
 *	limit N		trace no more than N branches of each task
 *
 * A trigger may be a range as well, and then any address in it will do.
 */

#include <linux/kstrtox.h>
#include <linux/string.h>

#include "swtrace.h"

/* In perf_addr_filter_options::value */
#define OPTION_LIMIT 0

int swtrace_filters_option(struct perf_addr_filter_options *options, const char *word, char **rest)
{
	u64 *limit = &options->value[OPTION_LIMIT];
	const char *number;

	if (strcmp(word, "limit") || *limit)
		return -EINVAL;

	number = perf_addr_filter_next_word(rest);
	if (!number || kstrtou64(number, 0, limit) || !*limit)
		return -EINVAL;

	return 0;
}

int swtrace_filters_validate(struct list_head *filters)
{
	struct perf_addr_filter *filter;

	list_for_each_entry(filter, filters, entry) {
		if (filter->size && filter->offset + (filter->size - 1) < filter->offset)
			return -EINVAL;

		/* Only user code is stepped through, so this trigger could never hit. */
		if (filter->action != PERF_ADDR_FILTER_ACTION_FILTER &&
		    perf_branch_in_kernel(filter->offset))
			return -EINVAL;
	}

	return 0;
}

void swtrace_filters_sync(struct perf_event *event)
{
	struct perf_addr_filters_head *head = perf_event_addr_filters(event);
	struct swtrace_event *tracer = event->pmu_private;
	struct swtrace_filters *filters = &tracer->filters;
	struct perf_addr_filter *filter;
	unsigned int nr = 0;

	list_for_each_entry(filter, &head->list, entry) {
		filters->filter[nr] = (struct swtrace_filter){
			.action = filter->action,
			.start = event->addr_filter_ranges[nr].start,
			.size = event->addr_filter_ranges[nr].size,
		};
		nr++;
	}

	filters->nr = nr;
	filters->limit = head->options.value[OPTION_LIMIT];
	filters->serial = head->serial;
}

bool swtrace_filters_have(const struct swtrace_filters *filters,
			  enum perf_addr_filter_action_t action)
{
	const struct swtrace_filter *f;

	for (f = filters->filter; f < filters->filter + filters->nr; f++) {
		if (f->action == action)
			return true;
	}

	return false;
}

bool swtrace_filters_match(const struct swtrace_filters *filters,
			   enum perf_addr_filter_action_t action, unsigned long ip)
{
	const struct swtrace_filter *f;

	for (f = filters->filter; f < filters->filter + filters->nr; f++) {
		if (f->action != action)
			continue;
		if (ip - f->start < f->size)
			return true;
		if (action != PERF_ADDR_FILTER_ACTION_FILTER && ip == f->start)
			return true;
	}

	return false;
}

bool swtrace_filters_keep(const struct swtrace_filters *filters, unsigned long from)
{
	return swtrace_filters_match(filters, PERF_ADDR_FILTER_ACTION_FILTER, from) ||
	       !swtrace_filters_have(filters, PERF_ADDR_FILTER_ACTION_FILTER);
}

/* Whether nothing can be kept or triggered until the task maps another file. */
bool swtrace_filters_dormant(const struct swtrace_filters *filters)
{
	const struct swtrace_filter *f;

	for (f = filters->filter; f < filters->filter + filters->nr; f++) {
		if (f->start || f->size)
			return false;
	}

	return swtrace_filters_have(filters, PERF_ADDR_FILTER_ACTION_FILTER);
}

/* Returns the number of start triggers that are mapped, or -1 if one is a range. */
int swtrace_filters_starts(const struct swtrace_filters *filters,
			   unsigned long starts[SWTRACE_NR_FILTERS])
{
	const struct swtrace_filter *f;
	int nr = 0;

	for (f = filters->filter; f < filters->filter + filters->nr; f++) {
		if (f->action != PERF_ADDR_FILTER_ACTION_START)
			continue;
		if (f->size > 1)
			return -1;
		if (f->start)
			starts[nr++] = f->start;
	}

	return nr;
}
