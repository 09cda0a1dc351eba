// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "board.h"
#include "support.h"

static const char *const names[ACTIVITIES] = {
	[PERF_ENTRIES] = "fault entries in perf",
	[PERF_EXITS] = "fault exits in perf",
	[FTRACE_ENTRIES] = "fault entries in ftrace",
	[FTRACE_EXITS] = "fault exits in ftrace",
	[RECORDED_EXITS] = "fault exits read back from faultline's recordings",
	[INTERRUPTED_FAULTS] = "faults that a signal interrupted",
	[SCENARIOS] = "runs of make_fault's scenarios",
	[REMAPS] = "mappings named and moved",
	[FORKS] = "forks",
	[EXECS] = "execs",
	[KILLS_IN_FAULTS] = "processes killed inside a fault",
	[HOTPLUGS] = "CPUs taken offline and back",
	[PAGES_SWAPPED_OUT] = "pages swapped out",
	[PAGES_SWAPPED_IN] = "pages swapped in",
	[OOM_KILLS] = "OOM kills",
	[INCIDENT_ROUNDS] = "times that every kind of incident was reported",
	[OPENS] = "events opened and closed",
	[RECORDS] = "records read from their rings",
	[PERF_FILTERS] = "tracepoint filters set in perf",
	[FTRACE_FILTERS] = "tracepoint filters replaced in ftrace",
	[MARKED_CHAINS] = "callchains with context markers",
	[FAULT_KEY_FLIPS] = "times that fault tracing went on and off",
	[CONTEXT_KEY_FLIPS] = "times that context tracking went on and off",
#ifdef __x86_64__
	[X86_ENTRIES] = "x86 fault entries",
	[X86_EXITS] = "x86 fault exits",
	[ADDRESS_FILTERS] = "address filters replaced",
	[EXACT_TRACES] = "branch traces checked branch by branch",
	[SWTRACE_KEY_FLIPS] = "times that swtrace went on and off",
#endif
};

struct board *board__new(void)
{
	struct board *board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	check(board != MAP_FAILED);
	return board;
}

void board__add(struct board *board, enum activity activity, uint64_t count)
{
	board->done[activity] += count;
}

void board__clear(struct board *board)
{
	for (int i = 0; i < ACTIVITIES; i++)
		board->done[i] = 0;
}

pid_t board__any_target(const struct board *board)
{
	return board->targets[below(board->target_count)];
}

bool board__print(const struct board *board)
{
	bool all = true;

	for (int i = 0; i < ACTIVITIES; i++) {
		unsigned long long count = board->done[i];

		printf("# %10llu %s%s\n", count, names[i], count ? "" : ": there must be some");
		all &= count > 0;
	}
	return all;
}
