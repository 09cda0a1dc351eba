// SPDX-License-Identifier: GPL-2.0-only
/*
 * Durations against the program's own clock, page_fault_time, and what may
 * happen while a fault waits. A busy machine can only make a fault longer.
 */
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "userfault.h"

#define FAULTS 20
#define DELAY_MS 20
#define DELAY_NS (DELAY_MS * 1000000ULL)

static struct userfault server = { .delay_ms = DELAY_MS };
static struct perf_event_attr late_attr;
static struct event late_event;

static struct arena slow_pages(size_t count)
{
	struct arena arena = { .count = count };

	arena__map(&arena, MAP_PRIVATE);
	userfault__start(&server, &arena);
	return arena;
}

static uint64_t timed_load(char *address)
{
	uint64_t start = now_ns();

	load(address);
	return now_ns() - start;
}

static void load_all(const struct arena *arena)
{
	for (size_t i = 0; i < arena->count; i++)
		load(arena__at(arena, i));
}

static struct event open_for_arena(struct perf_event_attr attr, const struct arena *arena)
{
	char filter[128];

	snprintf(filter, sizeof(filter), "address >= %p && address < %p", arena->base,
		 arena__at(arena, arena->count));
	return event__open_filtered(attr, 0, -1, filter);
}

static uint64_t total_duration(struct samples exits)
{
	uint64_t total = 0;

	for (size_t i = 0; i < exits.count; i++)
		total += exits.at[i].raw.duration;
	return total;
}

static void duration_matches_own_clock(void)
{
	struct event ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	struct arena arena = slow_pages(FAULTS);
	size_t within_5_percent = 0;
	uint64_t own[FAULTS];
	struct samples exits;

	for (size_t i = 0; i < FAULTS; i++)
		own[i] = timed_load(arena__at(&arena, i));

	exits = event__samples(&ended, &arena);
	check_eq(exits.count, FAULTS);
	for (size_t i = 0; i < FAULTS; i++) {
		check_range(exits.at[i].raw.duration, DELAY_NS, own[i]);
		within_5_percent += exits.at[i].raw.duration >= own[i] - own[i] / 20;
	}
	/* Our clock also counts being preempted just outside the fault. */
	check_range(within_5_percent, FAULTS / 2, FAULTS);
}

static void duration_filter_keeps_slow_faults(void)
{
	struct event all = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	struct arena waits = slow_pages(4), quick = { .count = 100 };
	struct event slow;
	struct samples exits;
	size_t stalled = 0;
	char filter[64];

	snprintf(filter, sizeof(filter), "duration >= %llu", DELAY_NS);
	slow = event__open_filtered(fault_attr("page_fault_exit", PERF_SAMPLE_RAW), 0, -1, filter);
	arena__map(&quick, MAP_PRIVATE);
	load_all(&waits);
	load_all(&quick);

	exits = event__samples(&all, &quick);
	check_eq(exits.count, quick.count);
	for (size_t i = 0; i < exits.count; i++)
		stalled += exits.at[i].raw.duration >= DELAY_NS;
	check(stalled < quick.count);
	check_eq(event__samples(&slow, &quick).count, stalled);
	check_eq(event__samples(&slow, &waits).count, waits.count);
}

static void time_counts_nanoseconds(void)
{
	struct arena arena = slow_pages(4);
	struct event counter = open_for_arena(fault_attr("page_fault_time", 0), &arena);
	struct event ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	uint64_t total;

	load_all(&arena);
	total = total_duration(event__samples(&ended, &arena));
	check(total >= arena.count * DELAY_NS);
	check_eq(event__count(&counter), total);
}

static void threshold_counts_quick_faults_without_samples(void)
{
	struct perf_event_attr exits = fault_attr("page_fault_exit", PERF_SAMPLE_RAW);
	struct perf_event_attr times = fault_attr("page_fault_time", 0);
	struct arena slow = slow_pages(3), quick = { .count = 50 };
	struct event kept, total, all;
	struct samples every, long_ones;
	size_t wanted = 0;

	arena__map(&quick, MAP_PRIVATE);
	all = event__open(exits);
	exits.config1 = times.config1 = DELAY_NS;
	kept = event__open(exits);
	total = event__open(times);
	load_all(&slow);
	load_all(&quick);
	check(event__count(&kept) >= slow.count + quick.count);
	check(event__count(&total) >= total_duration(event__samples(&all, &slow)) +
					      total_duration(event__samples(&all, &quick)));

	check_eq(event__samples(&kept, &slow).count, slow.count);
	every = event__samples(&all, &quick);
	long_ones = event__samples(&kept, &quick);
	for (size_t i = 0; i < every.count; i++)
		wanted += every.at[i].raw.duration >= DELAY_NS;
	check_eq(every.count, quick.count);
	check_eq(long_ones.count, wanted);
}

static void time_refuses_a_frequency(void)
{
	struct perf_event_attr attr = fault_attr("page_fault_time", PERF_SAMPLE_PERIOD);

	attr.freq = 1;
	attr.sample_freq = 100;
	check(open_attr(attr, 0, -1) < 0 && errno == EINVAL);
}

static void short_periods_give_few_samples_of_a_fault(void)
{
	struct perf_event_attr attr = fault_attr("page_fault_time", PERF_SAMPLE_RAW);
	struct arena arena = slow_pages(2);
	struct event each = open_for_arena(attr, &arena), brief;

	attr.sample_period = 10;
	brief = open_for_arena(attr, &arena);
	load_all(&arena);
	check_eq(event__samples(&each, &arena).count, arena.count);
	check_eq(event__count(&each), total_duration(event__samples(&each, &arena)));
	check_eq(event__count(&brief), event__count(&each));
	check_range(event__samples(&brief, &arena).count, arena.count, 33 * arena.count);
}

static void time_with_period_samples_each_fault(void)
{
	struct perf_event_attr attr =
		fault_attr("page_fault_time", PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW);
	struct arena arena = slow_pages(4);
	struct event timed = event__open(attr);
	struct samples samples;

	load_all(&arena);
	samples = event__samples(&timed, &arena);
	check_eq(samples.count, arena.count);
	for (size_t i = 0; i < samples.count; i++) {
		check(samples.at[i].period >= DELAY_NS);
		check_eq(samples.at[i].period, samples.at[i].raw.duration);
	}
}

static void time_without_period_samples_by_time(void)
{
	struct perf_event_attr attr = fault_attr("page_fault_time", PERF_SAMPLE_ADDR);
	struct arena arena = slow_pages(4);
	struct event timed;
	uint64_t total;

	attr.sample_period = DELAY_NS / 4;
	timed = open_for_arena(attr, &arena);
	load_all(&arena);
	total = event__count(&timed);
	check(total >= arena.count * DELAY_NS);
	check_eq(event__samples(&timed, &arena).count, total / attr.sample_period);
}

static bool start_tracing(pid_t thread)
{
	late_event = event__open_on(late_attr, thread, -1);
	return true;
}

/* Returns how many exits an event that was opened during the fault got. */
static size_t trace_from_mid_fault(void)
{
	struct samples exits;
	struct arena arena;
	uint64_t own;

	late_attr = fault_attr("page_fault_exit", PERF_SAMPLE_RAW);
	server.meanwhile = start_tracing;
	arena = slow_pages(1);
	own = timed_load(arena.base);

	exits = event__samples(&late_event, &arena);
	for (size_t i = 0; i < exits.count; i++) {
		check_range(exits.at[i].raw.duration, DELAY_NS, own);
		check_eq(exits.at[i].raw.cause, PERF_FAULT_CAUSE_USERFAULT);
	}
	return exits.count;
}

/* There is an exit only if something else on the machine was tracing already. */
static void first_tracer_gets_no_bogus_exit(void)
{
	check_range(trace_from_mid_fault(), 0, 1);
}

static void second_tracer_gets_the_whole_duration(void)
{
	event__open(fault_attr("page_fault_entry", 0));
	check_eq(trace_from_mid_fault(), 1);
}

static bool move_to_another_cpu(pid_t thread)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	CPU_CLR(sched_getcpu(), &cpus);
	if (sched_setaffinity(thread, sizeof(cpus), &cpus))
		skip("needs two CPUs");
	return true;
}

static void fault_may_end_on_another_cpu(void)
{
	struct event ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	struct samples exits;
	struct arena arena;
	uint64_t own;
	int first;

	settle_task();
	first = sched_getcpu();
	server.meanwhile = move_to_another_cpu;
	arena = slow_pages(1);
	own = timed_load(arena.base);
	check(sched_getcpu() != first);

	exits = event__samples(&ended, &arena);
	check_eq(exits.count, 1);
	check_range(exits.at->raw.duration, DELAY_NS, own);
}

static bool kill_process(pid_t thread)
{
	must(tgkill(getpid(), thread, SIGKILL));
	return false;
}

static void killed_wait_in_kernel_mode_has_an_exit(void)
{
	struct perf_event_attr attr = fault_attr("page_fault_exit", PERF_SAMPLE_RAW);
	struct arena arena = { .count = 1 };
	struct samples exits;
	struct event ended;
	int ends[2], status;
	pid_t child;

	require_root();
	arena__map(&arena, MAP_PRIVATE);
	must(pipe(ends));
	child = must(fork());
	if (!child) {
		server.kernel_mode = true;
		server.meanwhile = kill_process;
		userfault__start(&server, &arena);
		_exit(read(ends[0], arena.base, 1));
	}
	ended = event__open_on(attr, child, -1);
	must(write(ends[1], "", 1));
	must(waitpid(child, &status, 0));
	check_eq(status, SIGKILL);

	/* A copy may try again, byte by byte, before it gives up. */
	exits = event__samples(&ended, &arena);
	check(exits.count >= 1);
	check_eq(exits.at->raw.access, PERF_FAULT_ACCESS_WRITE);
	check_eq(exits.at->raw.cause, PERF_FAULT_CAUSE_USERFAULT);
	check_eq(exits.at->raw.result, PERF_FAULT_RESULT_INTERRUPTED);
	check(exits.at->raw.duration >= DELAY_NS);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(duration_matches_own_clock),
		TEST(duration_filter_keeps_slow_faults),
		TEST(time_counts_nanoseconds),
		TEST(threshold_counts_quick_faults_without_samples),
		TEST(time_refuses_a_frequency),
		TEST(short_periods_give_few_samples_of_a_fault),
		TEST(time_with_period_samples_each_fault),
		TEST(time_without_period_samples_by_time),
		TEST(first_tracer_gets_no_bogus_exit),
		TEST(second_tracer_gets_the_whole_duration),
		TEST(fault_may_end_on_another_cpu),
		TEST(killed_wait_in_kernel_mode_has_an_exit),
	};

	return run_tests(tests, COUNT_OF(tests));
}
