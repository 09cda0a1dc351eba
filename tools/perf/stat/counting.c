// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counting.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "host/hotplug.h"

struct counting {
	const struct counting_options *options;
	struct notes *notes;
	struct workload *workload;
	struct hotplug hotplug;
	struct counters counters;
	const struct requests *requests;
	struct readings readings;
	VEC(struct count) totals; /* for each row, at the last reading */
	u64 start_ns;
};

static void counting__exit(struct counting *counting)
{
	counters__close(&counting->counters);
	hotplug__exit(&counting->hotplug);
	workload__delete(counting->workload);
	vec__exit(&counting->readings.rows);
	vec__exit(&counting->totals);
}

static void add_row(struct counting *counting, const struct event_request *request, s32 cpu)
{
	vec__push(&counting->readings.rows, { .request = request, .cpu = cpu });
	vec__push(&counting->totals, {});
}

static void add_rows(struct counting *counting, const struct event_request *request)
{
	const struct id_list *cpus = &counting->options->target->cpus;

	/* Without -A, the first event of several kinds of core has the row for them all. */
	if (!counting->options->per_cpu && request__is_of_kinds(request) &&
	    request->first_of_kinds != request->event->index + 1)
		return;
	if (!counting->options->per_cpu || request->tool) {
		add_row(counting, request, counting->options->per_cpu ? cpus->items[0] : -1);
		return;
	}
	vec__for_each(cpus, cpu) {
		if (!request->cpus.count || id_list__has(&request->cpus, *cpu))
			add_row(counting, request, *cpu);
	}
}

static u64 timeval_ns(const struct timeval *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_usec * NSEC_PER_USEC;
}

static struct count tool_count(const struct readings *readings, enum tool_event tool)
{
	const struct workload_result *result = readings->result;
	struct count count = { readings->end_ns, readings->end_ns, readings->end_ns, 0 };

	if (tool == TOOL_DURATION)
		return count;
	if (!result || !result->has_usage)
		return (struct count){};
	count.value = timeval_ns(tool == TOOL_USER_TIME ? &result->usage.ru_utime :
							  &result->usage.ru_stime);
	return count;
}

static int read_event(const struct counting *counting, const struct event *event, s32 cpu,
		      struct count *total, struct error *err)
{
	vec__for_each(&counting->counters.list, counter) {
		if (counter->event == event && (cpu < 0 || cpu == counter->cpu) &&
		    counter__read(counter, total, err))
			return -1;
	}
	return 0;
}

/* A task's event is enabled all the time on each kind of core, and runs only while the task is there. */
static int read_kinds(const struct counting *counting, u32 first_of_kinds, struct count *total,
		      struct error *err)
{
	bool is_on_cpus = target__is_cpus(counting->options->target);

	vec__for_each(&counting->requests->list, request) {
		struct count part = {};

		if (request->first_of_kinds == first_of_kinds &&
		    read_event(counting, request->event, -1, &part, err))
			return -1;
		total->value += part.value;
		total->running_ns += part.running_ns;
		total->enabled_ns = is_on_cpus ? total->enabled_ns + part.enabled_ns :
						 max_u64(total->enabled_ns, part.enabled_ns);
	}
	return 0;
}

static int read_total(const struct counting *counting, const struct reading *row,
		      struct count *total, struct error *err)
{
	const struct event_request *request = row->request;

	*total = request->tool ? tool_count(&counting->readings, request->tool) : (struct count){};
	if (request__is_of_kinds(request) && row->cpu < 0)
		return read_kinds(counting, request->first_of_kinds, total, err);
	return read_event(counting, request->event, row->cpu, total, err);
}

static int watch_cpu(void *context, s32 cpu)
{
	struct counting *counting = context;

	/* With -A, a CPU that was offline at the start has no rows. */
	errno = ENOENT;
	if (counting->options->per_cpu && !id_list__has(&counting->options->target->cpus, cpu))
		return -1;
	return counters__renew(&counting->counters, cpu);
}

/* A task's counters follow it to any CPU by themselves. */
static void follow_cpus(struct counting *counting, bool now)
{
	if (target__is_cpus(counting->options->target))
		hotplug__check(&counting->hotplug, now, watch_cpu, counting, counting->notes);
}

static int report(struct counting *counting, u64 now_ns, struct error *err)
{
	struct readings *readings = &counting->readings;

	follow_cpus(counting, true);
	readings->start_ns = readings->end_ns;
	readings->end_ns = now_ns - counting->start_ns;
	for (size_t i = 0; i < readings->rows.count; i++) {
		struct count *total = &counting->totals.items[i], before = *total;

		if (read_total(counting, &readings->rows.items[i], total, err))
			return -1;
		readings->rows.items[i].count = (struct count){
			.value = total->value - before.value,
			.enabled_ns = total->enabled_ns - before.enabled_ns,
			.running_ns = total->running_ns - before.running_ns,
		};
	}
	return counting->options->report(counting->options->context, readings, err);
}

/* Returns true at the deadline, or false if the workload ends first. */
static bool wait_until(struct counting *counting, u64 deadline_ns)
{
	struct pollfd news[] = { { .fd = workload__fd(counting->workload), .events = POLLIN },
				 { .fd = counting->hotplug.fd, .events = POLLIN } };

	while (!workload__is_over(counting->workload)) {
		u64 now_ns = clock__now(CLOCK_MONOTONIC);
		u64 left_ns = min_u64(deadline_ns - now_ns, 3600 * NSEC_PER_SEC);

		if (now_ns >= deadline_ns)
			return true;
		ppoll(news, ARRAY_SIZE(news),
		      &(struct timespec){ left_ns / NSEC_PER_SEC, left_ns % NSEC_PER_SEC }, NULL);
		follow_cpus(counting, false);
	}
	return false;
}

static u64 later(u64 time_ns, u64 span_ns)
{
	return span_ns && span_ns < U64_MAX - time_ns ? time_ns + span_ns : U64_MAX;
}

static int start(struct counting *counting, struct error *err)
{
	u64 delay_ns = counting->options->delay_ns;

	counting->start_ns = clock__now(CLOCK_MONOTONIC);
	if (!delay_ns)
		counters__enable(&counting->counters);
	if (workload__start(counting->workload, err))
		return -1;
	if (delay_ns && wait_until(counting, later(counting->start_ns, delay_ns))) {
		counting->start_ns = clock__now(CLOCK_MONOTONIC);
		counters__enable(&counting->counters);
	}
	return 0;
}

/* Reports every interval but the last, which ends with the run. */
static int count_intervals(struct counting *counting, struct error *err)
{
	const struct counting_options *options = counting->options;
	u64 end_ns = later(counting->start_ns, options->timeout_ns);
	u64 next_ns = later(counting->start_ns, options->interval_ns);

	for (u64 done = 1; wait_until(counting, min_u64(next_ns, end_ns)); done++) {
		u64 now_ns = clock__now(CLOCK_MONOTONIC);

		if (now_ns >= end_ns || done == options->interval_count)
			break;
		if (report(counting, now_ns, err))
			return -1;
		next_ns = later(now_ns - (now_ns - next_ns) % options->interval_ns,
				options->interval_ns);
	}
	return 0;
}

int counting__run(struct requests *requests, const struct counting_options *options,
		  struct workload_result *result, struct notes *notes, struct error *err)
{
	struct counting counting __cleanup(
		counting__exit) = { .options = options, .notes = notes, .requests = requests };
	u64 end_ns;

	requests->deferred = options->delay_ns;
	vec__for_each(&requests->list, request) {
		request->optional = true;
		request->event->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		request->event->attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		add_rows(&counting, request);
	}
	hotplug__init(&counting.hotplug, options->target, target__is_cpus(options->target));
	counting.workload = workload__new(options->target, false, err);
	if (!counting.workload ||
	    counters__open(&counting.counters, requests, options->target,
			   workload__pid(counting.workload), false, notes, err) ||
	    start(&counting, err) || count_intervals(&counting, err))
		return -1;
	end_ns = clock__now(CLOCK_MONOTONIC);
	counters__disable(&counting.counters);
	workload__finish(counting.workload, result);
	counting.readings.result = result;
	return report(&counting, end_ns, err);
}
