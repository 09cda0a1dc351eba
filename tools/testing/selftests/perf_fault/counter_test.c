// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linux's own page-faults, minor-faults and major-faults behave as hardware
 * events do: counted or sampled, for a task or a CPU, in user or kernel mode.
 * These tests need none of the fault tracepoints.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 8
#define ATTEMPTS 50

enum {
	SAMPLED = 1,
	PER_CPU = 2,
	KERNEL = 4,
	SETUPS = 8
};

static unsigned int setup;
static int sink[2];

static struct event open_event(uint64_t config, bool kernel)
{
	struct perf_event_attr attr =
		software_attr(config, setup & SAMPLED ? PERF_SAMPLE_TID | PERF_SAMPLE_ADDR : 0);

	attr.disabled = 1;
	attr.exclude_user = kernel;
	attr.exclude_kernel = !kernel;
	return setup & PER_CPU ? event__open_on(attr, -1, sched_getcpu()) : event__open(attr);
}

/* Nothing here faults but the arena, once it has run for the first time. */
static void read_arena(const struct event *event, const struct arena *arena)
{
	must(ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0));
	for (size_t i = 0; i < arena->count; i++) {
		if (setup & KERNEL)
			must(write(sink[1], arena__at(arena, i), 1));
		else
			load(arena__at(arena, i));
	}
	must(ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0));
}

static size_t check_samples(const struct event *event, const struct arena *arena)
{
	struct samples samples = event__samples(event, arena);

	for (size_t i = 0; i < samples.count; i++) {
		check_eq(samples.at[i].addr, (uintptr_t)arena__at(arena, i));
		check_eq(samples.at[i].tid, gettid());
		check_eq(samples.at[i].mode,
			 setup & KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	}
	return samples.count;
}

static uint64_t measure(const char *scenario, uint64_t config, bool kernel)
{
	struct arena arena = scenario__prepare(scenario__find(scenario), FAULTS);
	struct event event = open_event(config, kernel);
	uint64_t count;

	read_arena(&event, &arena);
	count = setup & SAMPLED ? check_samples(&event, &arena) : event__count(&event);
	close(event.fd);
	return count;
}

/* A counter also sees the faults of our first run, and those of the CPU's other tasks. */
static void expect(const char *scenario, uint64_t config, bool kernel, uint64_t wanted)
{
	uint64_t count = measure(scenario, config, kernel);

	for (int i = 0; i < ATTEMPTS && count > wanted && !(setup & SAMPLED); i++)
		count = measure(scenario, config, kernel);
	if (count != wanted)
		fail("event %d saw %d %s faults, not %d", (int)config, (int)count, scenario,
		     (int)wanted);
}

static void test_setup(void)
{
	bool kernel = setup & KERNEL;

	require_root();
	must(pipe(sink));
	expect("first-touch", PERF_COUNT_SW_PAGE_FAULTS, kernel, FAULTS);
	expect("first-touch", PERF_COUNT_SW_PAGE_FAULTS, !kernel, 0);
	expect("first-touch", PERF_COUNT_SW_PAGE_FAULTS_MIN, kernel, FAULTS);
	expect("first-touch", PERF_COUNT_SW_PAGE_FAULTS_MAJ, kernel, 0);
	expect("file-read", PERF_COUNT_SW_PAGE_FAULTS, kernel, FAULTS);
	expect("file-read", PERF_COUNT_SW_PAGE_FAULTS_MIN, kernel, 0);
	expect("file-read", PERF_COUNT_SW_PAGE_FAULTS_MAJ, kernel, FAULTS);
}

int main(void)
{
	char name[64];

	plan_tests(SETUPS);
	for (setup = 0; setup < SETUPS; setup++) {
		snprintf(name, sizeof(name), "%s-%s-%s", setup & SAMPLED ? "sampled" : "counted",
			 setup & PER_CPU ? "cpu" : "task", setup & KERNEL ? "kernel" : "user");
		run_test(name, test_setup);
	}
	return finish_tests();
}
