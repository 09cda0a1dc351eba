// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/group_read.h"

struct counter_key {
	u64 id, tid;
};

void group_read__init(struct group_read *group, const struct events *events)
{
	*group = (struct group_read){ .events = events };
	table__init(&group->last_values, sizeof(struct counter_key), sizeof(u64));
}

void group_read__exit(struct group_read *group)
{
	table__exit(&group->last_values);
}

bool group_read__start(struct group_read *group, const struct record *record)
{
	if (record->header->type != PERF_RECORD_SAMPLE ||
	    !(record->event->attr.sample_type & PERF_SAMPLE_READ) ||
	    !(record->event->attr.read_format & PERF_FORMAT_ID) ||
	    !sample__decode(&group->sample, record))
		return false;
	group->record = *record;
	group->index = 0;
	return true;
}

bool group_read__next(struct group_read *group, struct record *record)
{
	const struct event *sampler = group->record.event;
	struct sample_counter counter;

	while (group->record.header && sample__counter(&group->sample, sampler->attr.read_format,
						       group->index++, &counter)) {
		/* The threads that inherit a counter share its ID, but each has its own count. */
		struct counter_key key = { counter.id,
					   sampler->attr.inherit ? group->record.tid : 0 };
		const struct event *member = events__by_id(group->events, counter.id);
		u64 *last = member ? table__get(&group->last_values, &key, NULL) : NULL;

		if (!last || *last == counter.value)
			continue;
		*record = group->record;
		record->event = member;
		record->sampler = sampler;
		record->id = counter.id;

		/* A count starts again when a thread ID is used again. */
		record->counted = counter.value > *last ? counter.value - *last : counter.value;
		*last = counter.value;
		return true;
	}
	group->record.header = NULL;
	return false;
}
