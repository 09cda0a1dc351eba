// SPDX-License-Identifier: GPL-2.0-only
/*
 * A machine that runs short of memory and CPUs. Control groups keep the
 * shortage of memory to the processes that are meant to meet it.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "load.h"
#include "support.h"

#define SWAP_GROUP CGROUPS "/swap"
#define OOM_GROUP CGROUPS "/oom"
#define CPU_ONLINE "/sys/devices/system/cpu/cpu1/online"

#define GROUP_PAGES 128

static void make_group(const char *group, const char *swap_limit)
{
	char bytes[32];

	snprintf(bytes, sizeof(bytes), "%zu", GROUP_PAGES * page_size());
	must(mkdir(group, 0755));
	write_in(group, "memory.max", bytes);
	write_in(group, "memory.swap.max", swap_limit);
}

void prepare_cgroups(void)
{
	must(mount("cgroup2", CGROUPS, "cgroup2", 0, NULL));
	write_in(CGROUPS, "cgroup.subtree_control", "+memory +io");
	make_group(SWAP_GROUP, "max");
	make_group(OOM_GROUP, "0");
	write_file("/proc/sys/vm/oom_dump_tasks", "0");
}

static void overflow_into_swap(void)
{
	struct arena arena = { .count = GROUP_PAGES * 3 / 2 };

	arena__map(&arena, MAP_PRIVATE);
	write_in(SWAP_GROUP, "cgroup.procs", "0");
	for (size_t i = 0; i < arena.count; i++)
		*(size_t *)arena__at(&arena, i) = ~i;
	for (size_t i = 0; i < arena.count; i++)
		check_eq(*(volatile size_t *)arena__at(&arena, i), ~i);
	_exit(0);
}

void swap_pages(struct board *board)
{
	int status;

	(void)board;
	/* If the disk falls behind, the OOM killer steps in here too. */
	do {
		pid_t child = fork_anew();

		if (!child)
			overflow_into_swap();
		status = status_of(child);
	} while (status == SIGKILL);
	check_eq(status, 0);
}

static void *fill_from_kernel(void *joined)
{
	struct arena arena = { .count = 2 * GROUP_PAGES };
	int zero = must(open("/dev/zero", O_RDONLY));

	arena__map(&arena, MAP_PRIVATE);
	pthread_barrier_wait(joined);
	pthread_barrier_wait(joined);
	/* This ends early or fails when memory runs out. */
	while (read(zero, arena.base, arena__size(&arena)))
		nap(100);
	return NULL;
}

/* One thread faults in user mode and one in kernel mode. All else is done before joining. */
static void overflow_into_nothing(void)
{
	struct arena arena = { .count = 2 * GROUP_PAGES };
	pthread_barrier_t joined;
	pthread_t thread;

	arena__map(&arena, MAP_PRIVATE);
	check_eq(pthread_barrier_init(&joined, NULL, 2), 0);
	check_eq(pthread_create(&thread, NULL, fill_from_kernel, &joined), 0);
	pthread_barrier_wait(&joined);
	write_in(OOM_GROUP, "cgroup.procs", "0");
	pthread_barrier_wait(&joined);
	touch(&arena);
	fail("%zu pages fit in a group of %d", arena.count, GROUP_PAGES);
}

void run_out_of_memory(struct board *board)
{
	pid_t child = fork_anew();

	(void)board;
	if (!child)
		overflow_into_nothing();
	check_eq(status_of(child), SIGKILL);
}

void replug_cpu(struct board *board)
{
	write_file(CPU_ONLINE, "0");
	nap(300);
	write_file(CPU_ONLINE, "1");
	board__add(board, HOTPLUGS, 1);
	/* Nothing else gets far during a hotplug. */
	for (int i = 0; i < 20 && !board->stop; i++)
		nap(600);
}
