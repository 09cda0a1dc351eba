// SPDX-License-Identifier: GPL-2.0-only
/*
 * Use all of the series' features at once, on a machine under strain. This runs
 * in a guest, started by scripts/stress. Documentation/developing/stress.md describes it.
 */
#include "census.h"
#include "crew.h"
#include "ledger.h"
#include "load.h"
#include "recorder.h"
#include "support.h"
#include "watchdog.h"

#define ROUND_SECONDS 180
#define WARM_UP_SECONDS 20
#define FLIPPING_SHARE 0.2

static void run_everything(struct board *board, double seconds)
{
	pid_t crew = crew__fork(board, CREW_FULL);
	struct ledger ledger = ledger__open(crew);
	struct recorder recorder = recorder__start(crew);

	crew__run(crew, board, seconds);
	recorder__stop(&recorder);
	check_recording(board, ledger__close(&ledger, board));
}

static void run_flipping(struct board *board, double seconds)
{
	crew__run(crew__fork(board, CREW_FLIPPING), board, seconds);
}

static void run_round(struct board *board, double seconds)
{
	static const struct {
		const char *label;
		enum activity activity;
	} counted[] = {
		{ "pswpout ", PAGES_SWAPPED_OUT },
		{ "pswpin ", PAGES_SWAPPED_IN },
		{ "oom_kill ", OOM_KILLS },
	};
	uint64_t before[COUNT_OF(counted)];

	for (size_t i = 0; i < COUNT_OF(counted); i++)
		before[i] = read_field("/proc/vmstat", counted[i].label);
	run_watched(run_everything, board, seconds * (1 - FLIPPING_SHARE));
	check_at_rest();
	run_watched(run_flipping, board, seconds * FLIPPING_SHARE);
	check_at_rest();
	for (size_t i = 0; i < COUNT_OF(counted); i++)
		board__add(board, counted[i].activity,
			   read_field("/proc/vmstat", counted[i].label) - before[i]);
}

static double at_most(double limit, double seconds)
{
	return seconds < limit ? seconds : limit;
}

/* Only the time that the workers are given counts, not that of starting and checking them. */
static void run_rounds(struct board *board, double seconds)
{
	double done = 0;

	do {
		double length = at_most(ROUND_SECONDS, seconds - done);

		run_round(board, length);
		done += length;
		printf("# %.0f of %.0f s: %llu entries, %llu exits\n", done, seconds,
		       board->done[PERF_ENTRIES], board->done[PERF_EXITS]);
	} while (done < seconds);
}

int main(int argc, char **argv)
{
	struct board *board = board__new();
	struct census before;
	double seconds;
	bool complete;

	if (argc != 2 || access("/opt/faultline-guest", F_OK))
		fail("this takes CPUs offline, and is only for a guest: run `make stress`");
	seconds = strtod(argv[1], NULL);
	setlinebuf(stdout);
	srandom(now_ns());
	prepare_cgroups();
	prepare_throttling();
	prepare_ledgers();
	check_at_rest();

	/* The kernel keeps some of what it allocates on first use. */
	run_round(board, at_most(WARM_UP_SECONDS, seconds / 4));
	census__take(&before);
	board__clear(board);
	printf("# warmed up\n");

	run_rounds(board, seconds);
	complete = board__print(board);
	census__check_again(&before);
	check_at_rest();
	return complete ? 0 : KSFT_FAIL;
}
