// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of memory_incident, provoked until the kernel has reported one. */
#include <linux/perf_fault.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "load.h"
#include "support.h"
#include "tracepoints.h"
#include "watch.h"

#define HIGH_GROUP CGROUPS "/high"
#define IO_GROUP CGROUPS "/io"
#define PAGES 64

static void set_for_swap_disk(const char *file, const char *setting)
{
	struct stat disk;
	char text[96];

	must(stat(getenv("PERF_FAULT_SWAP_DISK") ?: "", &disk));
	snprintf(text, sizeof(text), "%u:%u %s", major(disk.st_rdev), minor(disk.st_rdev), setting);
	write_in(CGROUPS, file, text);
}

void prepare_throttling(void)
{
	char text[32];

	must(mkdir(HIGH_GROUP, 0755));
	snprintf(text, sizeof(text), "%zu", PAGES * page_size());
	write_in(HIGH_GROUP, "memory.high", text);
	must(mkdir(IO_GROUP, 0755));
	snprintf(text, sizeof(text), "wbps=%zu", PAGES * page_size());
	set_for_swap_disk("io.cost.model", text);
	set_for_swap_disk("io.cost.qos", "enable=0 rlat=10000 wlat=10000 min=100 max=100");
}

static struct arena new_pages(void)
{
	struct arena arena = { .count = PAGES };

	arena__map(&arena, MAP_PRIVATE);
	return arena;
}

static void populate(void)
{
	struct arena arena = new_pages();

	arena__advise(&arena, MADV_POPULATE_WRITE);
}

static void fork_once(void)
{
	pid_t child = must(fork());

	if (!child)
		_exit(0);
	check_eq(status_of(child), 0);
}

static void go_over_high(void)
{
	struct arena arena = new_pages();

	write_in(HIGH_GROUP, "cgroup.procs", "0");
	touch(&arena);
}

static void *change_protection(void *pages)
{
	const struct arena *arena = pages;

	for (int i = 0; i < 100; i++)
		must(mprotect(arena->base, arena__size(arena),
			      PROT_READ | PROT_WRITE | (i % 2 ? PROT_EXEC : 0)));
	return NULL;
}

static void fault_beside_mprotect(void)
{
	struct arena arena = new_pages();
	pthread_t thread;

	check_eq(pthread_create(&thread, NULL, change_protection, &arena), 0);
	while (pthread_tryjoin_np(thread, NULL)) {
		store(arena.base);
		arena__advise(&arena, MADV_DONTNEED);
	}
}

static void unmap(void)
{
	take_faults(1);
}

static void discard(void)
{
	struct arena arena = new_pages();

	arena__advise(&arena, MADV_DONTNEED);
}

/* The limit slows every cgroup that swaps, so it is on only for a moment. */
static void swap_beyond_share(void)
{
	struct arena arena = new_pages();

	write_in(IO_GROUP, "cgroup.procs", "0");
	touch(&arena);
	set_for_swap_disk("io.cost.qos", "enable=1");
	arena__advise(&arena, MADV_PAGEOUT);
	set_for_swap_disk("io.cost.qos", "enable=0");
}

static void (*const provocations[])(void) = {
	[PERF_INCIDENT_POPULATE] = populate,
	[PERF_INCIDENT_FORK] = fork_once,
	[PERF_INCIDENT_THROTTLED] = go_over_high,
	[PERF_INCIDENT_LOCK_HELD] = fault_beside_mprotect,
	[PERF_INCIDENT_UNMAP] = unmap,
	[PERF_INCIDENT_DISCARD] = discard,
	[PERF_INCIDENT_IO_THROTTLED] = swap_beyond_share,
};

static void provoke_until_reported(size_t kind)
{
	int counter = count_where(INCIDENT, 0, "kind", kind);

	do
		provocations[kind]();
	while (!read_count(counter));
	_exit(0);
}

void provoke_incidents(struct board *board)
{
	for (size_t kind = 0; kind < COUNT_OF(provocations); kind++) {
		pid_t child = fork_anew();

		if (!child)
			provoke_until_reported(kind);
		check_eq(status_of(child), 0);
	}
	board__add(board, INCIDENT_ROUNDS, 1);
}
