// SPDX-License-Identifier: GPL-2.0-only
/* stat's arithmetic, on readings that only a machine with a PMU would give. */
#include "stat/counts_table.h"
#include "tests/unit/unit.h"

#define HARDWARE(label, id)                                                          \
	{                                                                            \
		.event = &(struct event)                                             \
		{                                                                    \
			.name = (char[]){ label }, .attr.config = PERF_COUNT_HW_##id \
		}                                                                    \
	}

static void add_run(struct counts *counts, const struct event_request *requests,
		    const struct count *values, size_t count)
{
	struct readings readings = { .end_ns = NSEC_PER_SEC };

	for (size_t i = 0; i < count; i++)
		vec__push(&readings.rows, { &requests[i], -1, values[i] });
	counts__add(counts, &readings);
	vec__exit(&readings.rows);
}

static void expect_table(const struct counts *counts, const struct counts_style *style,
			 const char *expected)
{
	const struct target target = { .system_wide = true };
	struct out out __cleanup(out__exit) = OUT_MEMORY;

	counts_table__print(&out, style, counts, &target, &(struct workload_result){});
	ck_assert_msg(strstr(out__terminate(&out), expected), "%s", out.bytes);
}

START_TEST(multiplexed_counts_are_scaled)
{
	const struct event_request requests[] = {
		HARDWARE("cycles", CPU_CYCLES),
		HARDWARE("instructions", INSTRUCTIONS),
		HARDWARE("branches", BRANCH_INSTRUCTIONS),
	};
	const struct count values[] = { { 500000, 800, 200, 0 },
					{ 1500000, 800, 400, 0 },
					{ 0, 800, 0, 0 } };
	struct counts counts __cleanup(counts__exit) = {};

	add_run(&counts, requests, values, ARRAY_SIZE(values));
	expect_table(&counts, &(struct counts_style){ .separator = "," },
		     "2000000,,cycles,200,25.00,,\n"
		     "3000000,,instructions,400,50.00,1.50,insn per cycle\n"
		     "<not counted>,,branches,0,0.00,,\n");
	expect_table(
		&counts, &(struct counts_style){ .thousands = true },
		"\n         3,000,000      instructions                     #    1.50  insn per cycle           (50.00%)\n");

	counts__exit(&counts);
	counts.unscaled = true;
	add_run(&counts, requests, values, 1);
	expect_table(&counts, &(struct counts_style){ .separator = "," },
		     "500000,,cycles,200,25.00");
}
END_TEST

START_TEST(runs_give_a_mean_and_its_error_in_the_unit)
{
	struct event_request request = HARDWARE("energy", BUS_CYCLES);
	struct counts counts __cleanup(counts__exit) = {};
	char unit[] = "Joules";

	request.unit = unit;
	request.scale = 0.25;
	/* The deviation is 10, and so the error is 10 / sqrt(3) of 100. */
	for (u64 value = 90; value <= 110; value += 10)
		add_run(&counts, &request, &(struct count){ value, 7, 7, 0 }, 1);
	expect_table(&counts, &(struct counts_style){ .separator = ";" },
		     "25.00;Joules;energy;5.77%;7;100.00;;\n");
}
END_TEST

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, multiplexed_counts_are_scaled);
	tcase_add_test(tests, runs_give_a_mean_and_its_error_in_the_unit);
}
