// SPDX-License-Identifier: GPL-2.0-only
#include "capture/live_events.h"

#include <sys/ioctl.h>

#include "request/call_graph.h"
#include "capture/live_unwind.h"
#include "capture/sideband.h"

#define FEWEST_IN_RING 16
#define ENLARGED_IN_RING 32

static bool copies_stack(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER;
}

/* A group's reads, and its place on the PMU, depend on who leads it. */
static bool can_have_twin(const struct events *events, const struct event *event, u64 ring_size)
{
	const struct perf_event_attr *leader = &events->list.items[event->leader]->attr;

	return copies_stack(&event->attr) && event->attr.sample_period &&
	       event->attr.sample_stack_user < LARGEST_STACK_COPY &&
	       ring_size >= FEWEST_IN_RING * (u64)LARGEST_STACK_COPY && !leader->pinned &&
	       !leader->exclusive && !(leader->sample_type & PERF_SAMPLE_READ);
}

/* The copy borrows what the request owns. */
static struct event *add_copy(struct live_events *live, const struct event_request *request,
			      const struct perf_event_attr *attr, enum live_part part, u32 leader)
{
	struct event_request copy = *request;

	copy.event = events__add(&live->events, attr, request->event->name);
	copy.event->leader = leader;
	copy.standby = part == LIVE_LARGE;
	vec__push(&live->requests.list, copy);
	vec__push(&live->origins, { request->event, part });
	return copy.event;
}

static void add_leader(struct live_events *live, const struct event_request *request)
{
	const struct perf_event_attr *model = &request->event->attr;
	const struct event_request plain = { .event = request->event, .cpus = request->cpus };
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = model->sample_type & SAMPLE_ID_FIELDS,
		.read_format = model->read_format,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.watermark = 1,
		.wakeup_watermark = model->wakeup_watermark,
		.use_clockid = model->use_clockid,
		.clockid = model->clockid,
		/* Switches go on being reported after the small twin is turned off. */
		.context_switch = model->context_switch,
	};

	add_copy(live, &plain, &attr, LIVE_LEADER, live->events.list.count);
}

struct live_events *live_events__new(const struct requests *asked, u64 single, u64 ring_size)
{
	struct live_events *live = xcalloc(1, sizeof(*live));
	u32 leader = 0;

	events__init(&live->events);
	requests__init(&live->requests, &live->events);
	vec__for_each(&asked->list, request) {
		const struct event *event = request->event;
		bool twinned = !(event->index < 64 && single >> event->index & 1) &&
			       can_have_twin(asked->events, event, ring_size);
		struct perf_event_attr attr = event->attr;

		if (event->leader == event->index) {
			leader = live->events.list.count;
			if (twinned) {
				add_leader(live, request);
				attr.context_switch = 0;
			}
		}
		add_copy(live, request, &attr, twinned ? LIVE_SMALL : LIVE_AS_ASKED, leader);
		if (!twinned)
			continue;
		attr.sample_stack_user = LARGEST_STACK_COPY;
		attr.context_switch = 0;
		sideband__clear_bits(&attr);
		/* A group must fit on its PMU even with the members that are off, and this one would not. */
		add_copy(live, request, &attr, LIVE_LARGE,
			 attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_TRACEPOINT ?
				 leader :
				 live->events.list.count);
	}
	return live;
}

void live_events__enlarge_copy(struct perf_event_attr *attr, u64 ring_size)
{
	if (copies_stack(attr))
		attr->sample_stack_user =
			max_u64(attr->sample_stack_user,
				min_u64(ring_size / ENLARGED_IN_RING, LARGEST_STACK_COPY));
}

void live_events__delete(struct live_events *live)
{
	if (!live)
		return;
	vec__exit(&live->requests.list);
	vec__exit(&live->origins);
	events__exit(&live->events);
	free(live);
}

static void switch_part(const struct live_events *live, const struct counters *counters,
			enum live_part part, unsigned long command)
{
	vec__for_each(&counters->list, counter) {
		if (live_events__origin(live, counter->event).part == part)
			ioctl(counter->fd, command, 0);
	}
}

static void publish(struct event_request *asked, const struct event_request *opened)
{
	struct perf_event_attr *attr = &asked->event->attr;
	bool switches = attr->context_switch;

	asked->made_user_only = opened->made_user_only;
	asked->made_cpu_clock = opened->made_cpu_clock;
	asked->lacks_page_sizes = opened->lacks_page_sizes;
	asked->unsupported = opened->unsupported;
	event__rename(asked->event, opened->event->name);
	*attr = opened->event->attr;
	attr->context_switch = switches;
	if (!copies_stack(attr))
		return;
	attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
	attr->sample_max_stack = attr->sample_max_stack ?: LIVE_MOST_FRAMES;
}

void live_events__opened(struct live_events *live, const struct counters *counters,
			 struct requests *asked)
{
	switch_part(live, counters, LIVE_LARGE, PERF_EVENT_IOC_DISABLE);
	vec__for_each(&live->requests.list, request) {
		struct live_origin origin = live_events__origin(live, request->event);

		vec__for_each(&request->event->ids, id)
			events__add_id(asked->events, origin.event, *id);
		if (origin.part == LIVE_AS_ASKED || origin.part == LIVE_SMALL)
			publish(&asked->list.items[origin.event->index], request);
	}
}

void live_events__choose(struct live_events *live, bool large)
{
	__atomic_store_n(&live->wants_large, large, __ATOMIC_RELAXED);
}

/* For a moment both twins sample. The other order would lose samples without a trace. */
void live_events__apply_choice(struct live_events *live, const struct counters *counters)
{
	if (live->is_large == __atomic_load_n(&live->wants_large, __ATOMIC_RELAXED))
		return;
	live->is_large = !live->is_large;
	switch_part(live, counters, live->is_large ? LIVE_LARGE : LIVE_SMALL,
		    PERF_EVENT_IOC_ENABLE);
	switch_part(live, counters, live->is_large ? LIVE_SMALL : LIVE_LARGE,
		    PERF_EVENT_IOC_DISABLE);
}
