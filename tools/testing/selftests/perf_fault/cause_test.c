// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every scenario's faults have an entry and an exit, with the known access,
 * cause and result. Linux's software events vouch for minor and major.
 */
#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 8

static const struct scenario *scenario;

static void check_records(const struct sample *entry, const struct sample *ended, char *address)
{
	check_eq(entry->raw.address, (uintptr_t)address);
	check_eq(ended->raw.address, (uintptr_t)address);
	check_eq(entry->raw.access, scenario->access);
	check_eq(ended->raw.access, scenario->access);
	check_eq(ended->raw.ip, entry->raw.ip);
	check_eq(ended->raw.cause, scenario->cause);
	check_eq(1 << ended->raw.result & ~scenario->may, 0);

	if (scenario->cause == PERF_FAULT_CAUSE_USERFAULT) {
		check(ended->raw.retries >= 1);
		check(ended->raw.duration >= USERFAULT_DELAY_MS * 1000000ULL);
	}
}

static void check_results(struct samples exits, enum perf_fault_result result,
			  struct samples linux_says)
{
	size_t found = 0;

	for (size_t i = 0; i < exits.count; i++) {
		if (exits.at[i].raw.result != result)
			continue;
		check(found < linux_says.count);
		check_eq(exits.at[i].raw.address, linux_says.at[found].addr);
		found++;
	}
	check_eq(found, linux_says.count);
}

static void test_scenario(void)
{
	struct perf_event_attr entry_attr = fault_attr("page_fault_entry", PERF_SAMPLE_RAW);
	struct event entry, ended, minor, major;
	struct samples entries, exits;
	unsigned int results = 0;
	uint64_t elapsed, total = 0;
	struct arena arena;

	if (!(scenario->access & PERF_FAULT_ACCESS_USER))
		require_root();
	arena = scenario__prepare(scenario, FAULTS);
	entry = event__open(entry_attr);
	ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	minor = event__open(software_attr(PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_SAMPLE_ADDR));
	major = event__open(software_attr(PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_SAMPLE_ADDR));
	elapsed = scenario__run(scenario, &arena);

	entries = event__samples(&entry, &arena);
	exits = event__samples(&ended, &arena);
	check_eq(entries.count, FAULTS);
	check_eq(exits.count, FAULTS);
	for (size_t i = 0; i < FAULTS; i++) {
		check_records(&entries.at[i], &exits.at[i], arena__at(&arena, i));
		results |= 1 << exits.at[i].raw.result;
		total += exits.at[i].raw.duration;
	}
	check_eq(results & scenario->must, scenario->must);
	check_range(total, 1, elapsed);
	check_results(exits, PERF_FAULT_RESULT_MINOR, event__samples(&minor, &arena));
	check_results(exits, PERF_FAULT_RESULT_MAJOR, event__samples(&major, &arena));
}

int main(void)
{
	plan_tests(scenario_count);
	for (scenario = scenarios; scenario < scenarios + scenario_count; scenario++)
		run_test(scenario->name, test_scenario);
	return finish_tests();
}
