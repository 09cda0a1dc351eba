// SPDX-License-Identifier: GPL-2.0-only
/*
 * Take a given number of page faults of one kind, for trying a profiler on.
 */
#include <inttypes.h>

#include "../perf_common/check.h"
#include "scenario.h"

#define MAX_FAULTS (1UL << 24)

static int print_help(void)
{
	fprintf(stderr, "usage: make_fault SCENARIO N\n\n");
	fprintf(stderr, "Takes N faults in the function fault_SCENARIO, spelt with _ for -.\n");
	fprintf(stderr, "N is 1 to %lu, and SCENARIO is one of:\n", MAX_FAULTS);
	for (size_t i = 0; i < scenario_count; i++)
		fprintf(stderr, "  %s\n", scenarios[i].name);
	return 2;
}

int main(int argc, char **argv)
{
	const struct scenario *scenario;
	struct arena arena;
	uint64_t elapsed;
	size_t count;
	char *end;

	if (argc != 3)
		return print_help();
	scenario = scenario__find(argv[1]);
	count = strtoul(argv[2], &end, 10);
	if (!scenario || *end || !count || count > MAX_FAULTS)
		return print_help();

	arena = scenario__prepare(scenario, count);
	elapsed = scenario__run(scenario, &arena);
	printf("scenario=%s faults=%zu start=%p end=%p elapsed_ns=%" PRIu64 "\n", scenario->name,
	       count, arena.base, arena__at(&arena, count), elapsed);
	return 0;
}
