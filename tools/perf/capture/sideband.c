// SPDX-License-Identifier: GPL-2.0-only
#include "capture/sideband.h"

static bool tracks(const struct perf_event_attr *attr)
{
	return attr->mmap || attr->mmap2 || attr->mmap_data || attr->comm || attr->task;
}

static void copy_tracking(struct perf_event_attr *to, const struct perf_event_attr *from)
{
	to->mmap = from->mmap;
	to->mmap2 = from->mmap2;
	to->mmap_data = from->mmap_data;
	to->build_id = from->build_id;
	to->comm = from->comm;
	to->comm_exec = from->comm_exec;
	to->task = from->task;
}

void tracker__set_bits(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
}

void tracker__clear_bits(struct perf_event_attr *attr)
{
	copy_tracking(attr, &(const struct perf_event_attr){});
}

void tracker__init(struct tracker *tracker, struct events *events)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.watermark = 1,
	};

	*tracker = (struct tracker){ .owner = events->list.items[0] };
	vec__for_each(&events->list, event) {
		if (tracks(&(*event)->attr)) {
			tracker->owner = *event;
			break;
		}
	}
	attr.sample_type = tracker->owner->attr.sample_type & SAMPLE_ID_FIELDS;
	attr.use_clockid = tracker->owner->attr.use_clockid;
	attr.clockid = tracker->owner->attr.clockid;
	copy_tracking(&attr, &tracker->owner->attr);
	tracker__clear_bits(&tracker->owner->attr);

	events__init(&tracker->events);
	requests__init(&tracker->requests, &tracker->events);
	requests__add(&tracker->requests, &attr, "dummy:u");
}

void tracker__restore(struct tracker *tracker)
{
	copy_tracking(&tracker->owner->attr, &tracker->events.list.items[0]->attr);
}

int tracker__open(struct tracker *tracker, struct events *events, const struct target *target,
		  s32 command_pid, u32 wakeup_bytes, struct notes *notes, struct error *err)
{
	struct perf_event_attr *attr = &tracker->events.list.items[0]->attr;

	/* A binary must be kept before it is replaced. Data mappings are too many to wake up for. */
	attr->wakeup_watermark = attr->mmap_data ? wakeup_bytes : 1;
	if (counters__open(&tracker->counters, &tracker->requests, target, command_pid, true, notes,
			   err))
		return -1;
	vec__for_each(&tracker->counters.list, counter)
		events__add_id(events, tracker->owner, counter->id);
	return 0;
}

void tracker__exit(struct tracker *tracker)
{
	if (!tracker->owner)
		return;
	counters__close(&tracker->counters);
	requests__exit(&tracker->requests);
	events__exit(&tracker->events);
}
