// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counting.h"

#include <poll.h>

#include "base/clock.h"
#include "host/hotplug.h"

struct tally {
	const struct tally_options *options;
	struct notes *notes;
	struct run *run;
	struct hotplug hotplug;
	struct counters counters;
	struct readings readings;
	VEC(struct count) totals; /* for each row, at the last reading */
	u64 start_ns;
};

static void tally__exit(struct tally *tally)
{
	counters__close(&tally->counters);
	hotplug__exit(&tally->hotplug);
	run__delete(tally->run);
	vec__exit(&tally->readings.rows);
	vec__exit(&tally->totals);
}

static void add_row(struct tally *tally, const struct event_request *request, s32 cpu)
{
	vec__push(&tally->readings.rows, { .request = request, .cpu = cpu });
	vec__push(&tally->totals, {});
}

static void add_rows(struct tally *tally, const struct event_request *request)
{
	const struct id_list *cpus = &tally->options->target->cpus;

	if (!tally->options->per_cpu || request->tool) {
		add_row(tally, request, tally->options->per_cpu ? cpus->items[0] : -1);
		return;
	}
	vec__for_each(cpus, cpu) {
		if (!request->cpus.count || id_list__has(&request->cpus, *cpu))
			add_row(tally, request, *cpu);
	}
}

static u64 timeval_ns(const struct timeval *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_usec * NSEC_PER_USEC;
}

static struct count tool_count(const struct readings *readings, enum tool_event tool)
{
	const struct run_result *result = readings->result;
	struct count count = { readings->end_ns, readings->end_ns, readings->end_ns, 0 };

	if (tool == TOOL_DURATION)
		return count;
	if (!result || !result->has_usage)
		return (struct count){};
	count.value = timeval_ns(tool == TOOL_USER_TIME ? &result->usage.ru_utime :
							  &result->usage.ru_stime);
	return count;
}

static int read_total(const struct tally *tally, const struct reading *row, struct count *total,
		      struct error *err)
{
	*total = row->request->tool ? tool_count(&tally->readings, row->request->tool) :
				      (struct count){};
	vec__for_each(&tally->counters.list, counter) {
		if (counter->event == row->request->event &&
		    (row->cpu < 0 || row->cpu == counter->cpu) &&
		    counter__read(counter, total, err))
			return -1;
	}
	return 0;
}

static int report(struct tally *tally, u64 now_ns, struct error *err)
{
	struct readings *readings = &tally->readings;

	/* A task's counters follow it to any CPU. */
	if (target__is_cpus(tally->options->target))
		hotplug__check(&tally->hotplug, tally->notes);
	readings->start_ns = readings->end_ns;
	readings->end_ns = now_ns - tally->start_ns;
	for (size_t i = 0; i < readings->rows.count; i++) {
		struct count *total = &tally->totals.items[i], before = *total;

		if (read_total(tally, &readings->rows.items[i], total, err))
			return -1;
		readings->rows.items[i].count = (struct count){
			.value = total->value - before.value,
			.enabled_ns = total->enabled_ns - before.enabled_ns,
			.running_ns = total->running_ns - before.running_ns,
		};
	}
	return tally->options->report(tally->options->context, readings, err);
}

/* False if the run ends first. */
static bool wait_until(struct tally *tally, u64 deadline_ns)
{
	struct pollfd run = { .fd = run__fd(tally->run), .events = POLLIN };

	while (!run__is_over(tally->run)) {
		u64 now_ns = clock__now(CLOCK_MONOTONIC);
		u64 left_ns = min_u64(deadline_ns - now_ns, 3600 * NSEC_PER_SEC);

		if (now_ns >= deadline_ns)
			return true;
		ppoll(&run, 1, &(struct timespec){ left_ns / NSEC_PER_SEC, left_ns % NSEC_PER_SEC },
		      NULL);
	}
	return false;
}

static u64 later(u64 time_ns, u64 span_ns)
{
	return span_ns && span_ns < U64_MAX - time_ns ? time_ns + span_ns : U64_MAX;
}

static int start(struct tally *tally, struct error *err)
{
	u64 delay_ns = tally->options->delay_ns;

	tally->start_ns = clock__now(CLOCK_MONOTONIC);
	if (!delay_ns)
		counters__enable(&tally->counters);
	if (run__start(tally->run, err))
		return -1;
	if (delay_ns && wait_until(tally, later(tally->start_ns, delay_ns))) {
		tally->start_ns = clock__now(CLOCK_MONOTONIC);
		counters__enable(&tally->counters);
	}
	return 0;
}

/* Reports every interval but the last, which ends with the run. */
static int count_intervals(struct tally *tally, struct error *err)
{
	const struct tally_options *options = tally->options;
	u64 end_ns = later(tally->start_ns, options->timeout_ns);
	u64 next_ns = later(tally->start_ns, options->interval_ns);

	for (u64 done = 1; wait_until(tally, min_u64(next_ns, end_ns)); done++) {
		u64 now_ns = clock__now(CLOCK_MONOTONIC);

		if (now_ns >= end_ns || done == options->interval_count)
			break;
		if (report(tally, now_ns, err))
			return -1;
		next_ns = later(now_ns - (now_ns - next_ns) % options->interval_ns,
				options->interval_ns);
	}
	return 0;
}

int tally__run(struct requests *requests, const struct tally_options *options,
	       struct run_result *result, struct notes *notes, struct error *err)
{
	struct tally tally __cleanup(tally__exit) = { .options = options, .notes = notes };
	u64 end_ns;

	requests->deferred = options->delay_ns;
	vec__for_each(&requests->list, request) {
		request->optional = true;
		request->event->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		request->event->attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		add_rows(&tally, request);
	}
	hotplug__init(&tally.hotplug, options->target);
	tally.run = run__new(options->target, false, err);
	if (!tally.run ||
	    counters__open(&tally.counters, requests, options->target, run__pid(tally.run), false,
			   notes, err) ||
	    start(&tally, err) || count_intervals(&tally, err))
		return -1;
	end_ns = clock__now(CLOCK_MONOTONIC);
	counters__disable(&tally.counters);
	run__finish(tally.run, result);
	tally.readings.result = result;
	return report(&tally, end_ns, err);
}
