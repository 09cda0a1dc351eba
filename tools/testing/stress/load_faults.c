// SPDX-License-Identifier: GPL-2.0-only
/* Faults: of every kind, and as many as possible. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../selftests/perf_fault/scenario.h"
#include "load.h"
#include "support.h"

#define SCENARIO_FAULTS 8
#define STORM_PAGES 64
#define STORM_ROUNDS 8

/* The scenarios of NUMA hints need the CPU to themselves, and stay on it. */
static const struct scenario *any_scenario(void)
{
	const struct scenario *scenario;

	do
		scenario = &scenarios[below(scenario_count)];
	while (scenario->cause == PERF_FAULT_CAUSE_NUMA);
	return scenario;
}

/* False if the machine cannot provide it, as ppc64le cannot userfaultfd's write protection. */
static bool try_scenario(const struct scenario *scenario)
{
	pid_t child = fork_anew();
	int status;

	if (!child) {
		struct arena arena = { .count = strstr(scenario->name, "huge") ? 1 :
										 SCENARIO_FAULTS };

		/* Not scenario__prepare(), which binds to a CPU that may be going offline. */
		scenario->prepare(&arena);
		scenario->fault(&arena);
		_exit(0);
	}
	status = status_of(child);
	if (status && status != W_EXITCODE(KSFT_SKIP, 0))
		fail("the scenario %s ended with status %#x", scenario->name, status);
	return !status;
}

void run_scenario(struct board *board)
{
	while (!try_scenario(any_scenario()))
		;
	board__add(board, SCENARIOS, 1);
}

static void *touch_and_drop(void *arena)
{
	for (int i = 0; i < STORM_ROUNDS; i++) {
		touch(arena);
		arena__advise(arena, MADV_DONTNEED);
	}
	return NULL;
}

static void name_pages(const struct arena *arena)
{
	static const char *const names[] = { NULL, "a", "storm",
					     "a name of more than a few words" };
	size_t first = below(arena->count);

	must(prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, arena__at(arena, first),
		   (arena->count - first) * arena->stride, any_of(names)));
}

static void name_and_move(struct board *board)
{
	size_t size = page_size();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED);
	must(prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, pages, size, "moving"));
	store(pages);
	pages = mremap(pages, size, 4 * size, MREMAP_MAYMOVE);
	check(pages != MAP_FAILED);
	store(pages + size);
	must(munmap(pages, 4 * size));
	board__add(board, REMAPS, 1);
}

/* Reclaim takes the lock that a growing stack holds, and pages of each kind are pushed out meanwhile. */
static void grow_named_stack(void)
{
	size_t page = page_size(), room = 512 * page, used = 8 * page;
	char *shared = (char *)must(mmap(NULL, used, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	char *top = (char *)must(mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
		    room;

	must(munmap(top - room, room));
	must(mmap(top - page, page, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED, -1, 0));
	must(prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, top - page, page, "growing"));
	must(prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, shared, used, "shared"));
	for (size_t depth = page; depth <= used; depth += page) {
		store(top - depth);
		store(shared + depth - page);
		must(madvise(top - depth, depth, MADV_PAGEOUT));
		must(madvise(shared, used, one_in(2) ? MADV_PAGEOUT : MADV_REMOVE));
	}
	must(munmap(top - used, used));
	must(munmap(shared, used));
}

/* Two threads race for the same pages, while a third splits and merges their mapping. */
void storm_faults(struct board *board)
{
	struct arena arena = { .count = STORM_PAGES };
	pthread_t threads[2];

	grow_named_stack();
	arena__map(&arena, MAP_PRIVATE);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		check_eq(pthread_create(&threads[i], NULL, touch_and_drop, &arena), 0);
	for (int i = 0; i < STORM_ROUNDS; i++) {
		name_pages(&arena);
		name_and_move(board);
		nap(20);
	}
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		check_eq(pthread_join(threads[i], NULL), 0);
	/* With the page on either side that keeps it apart. */
	must(munmap(arena.base - arena.stride, arena__size(&arena) + 2 * arena.stride));
}
