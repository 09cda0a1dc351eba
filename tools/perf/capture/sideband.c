// SPDX-License-Identifier: GPL-2.0-only
#include "capture/sideband.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/open/descriptor.h"

static bool tracks(const struct perf_event_attr *attr)
{
	return attr->mmap || attr->mmap2 || attr->mmap_data || attr->comm || attr->task;
}

void sideband__init(struct sideband *sideband, struct events *events)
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

	*sideband = (struct sideband){ .owner = events->list.items[0] };
	vec__for_each(&events->list, event) {
		if (tracks(&(*event)->attr)) {
			sideband->owner = *event;
			break;
		}
	}
	attr.sample_type = sideband->owner->attr.sample_type & SAMPLE_ID_FIELDS;
	attr.use_clockid = sideband->owner->attr.use_clockid;
	attr.clockid = sideband->owner->attr.clockid;
	sideband__copy_bits(&attr, &sideband->owner->attr);
	sideband__clear_bits(&sideband->owner->attr);

	events__init(&sideband->events);
	requests__init(&sideband->requests, &sideband->events);
	requests__add(&sideband->requests, &attr, "dummy:u");
}

void sideband__restore(struct sideband *sideband)
{
	sideband__copy_bits(&sideband->owner->attr, &sideband->events.list.items[0]->attr);
}

int sideband__open(struct sideband *sideband, struct events *events, const struct target *target,
		   s32 command_pid, u32 wakeup_bytes, struct notes *notes, struct error *err)
{
	struct perf_event_attr *attr = &sideband->events.list.items[0]->attr;

	/* A binary must be kept before it is replaced. Data mappings are too many to wake up for. */
	attr->wakeup_watermark = attr->mmap_data ? wakeup_bytes : 1;
	/* No reader needs to know of this bit, so it stays out of the recording. */
	if (attr->mmap_data && descriptor__knows_flag(ATTR_MMAP_ANON_NAME))
		attr__set_flag(attr, ATTR_MMAP_ANON_NAME);
	if (counters__open(&sideband->counters, &sideband->requests, target, command_pid, true,
			   notes, err))
		return -1;
	vec__for_each(&sideband->counters.list, counter)
		events__add_id(events, sideband->owner, counter->id);
	return 0;
}

void sideband__watch_self(struct sideband *sideband, struct events *events,
			  const struct id_list *cpus)
{
	struct event *dummy = sideband->events.list.items[0];
	struct perf_event_attr attr = dummy->attr;

	sideband__clear_bits(&attr);
	attr.context_switch = attr.inherit = 1;
	attr.disabled = attr.enable_on_exec = 0;
	vec__for_each(cpus, cpu) {
		struct counter counter = { .fd = descriptor__open(&attr, 0, *cpu, -1),
					   .cpu = *cpu,
					   .tid = getpid(),
					   .event = dummy };

		if (counter.fd < 0)
			continue;
		ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id);
		vec__push(&sideband->counters.list, counter);
		events__add_id(events, sideband->owner, counter.id);
	}
}

void sideband__exit(struct sideband *sideband)
{
	if (!sideband->owner)
		return;
	counters__close(&sideband->counters);
	requests__exit(&sideband->requests);
	events__exit(&sideband->events);
}
