// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "scenario.h"
#include "userfault.h"

static void anonymous(struct arena *arena)
{
	arena__map(arena, MAP_PRIVATE);
}

static void written(struct arena *arena)
{
	anonymous(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
}

static void zero_pages(struct arena *arena)
{
	anonymous(arena);
	arena__advise(arena, MADV_POPULATE_READ);
}

static void shared_with_child(struct arena *arena)
{
	written(arena);
	share_with_child(true);
}

static void once_shared(struct arena *arena)
{
	written(arena);
	share_with_child(false);
}

static void swapped(struct arena *arena)
{
	written(arena);
	arena__swap_out(arena, true);
}

static void swap_cached(struct arena *arena)
{
	swapped(arena);
	arena__advise(arena, MADV_WILLNEED);
}

static void numa_marked(struct arena *arena)
{
	arena->count++;
	written(arena);
	arena__await_numa_scan(arena);
}

static void shmem(struct arena *arena)
{
	arena__map(arena, MAP_SHARED);
}

static void shmem_present(struct arena *arena)
{
	shmem(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
	arena__advise(arena, MADV_DONTNEED);
}

static void shmem_swapped(struct arena *arena)
{
	shmem(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
	arena__swap_out(arena, false);
}

static void thp(struct arena *arena)
{
	arena__map_thp(arena, MAP_PRIVATE);
}

static void thp_shmem(struct arena *arena)
{
	arena__map_thp(arena, MAP_SHARED);
}

static void thp_once_shared(struct arena *arena)
{
	thp(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
	share_with_child(false);
}

static void thp_numa_marked(struct arena *arena)
{
	arena->count++;
	thp(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
	arena__await_numa_scan(arena);
}

static void hugetlb(struct arena *arena)
{
	arena__map_hugetlb(arena, MAP_PRIVATE);
}

static void hugetlb_once_shared(struct arena *arena)
{
	hugetlb(arena);
	arena__advise(arena, MADV_POPULATE_WRITE);
	share_with_child(false);
}

static void private_file(struct arena *arena)
{
	arena__map_file(arena, disk_file(arena->count * page_size()), MAP_PRIVATE);
}

static void shared_file(struct arena *arena)
{
	arena__map_file(arena, disk_file(arena->count * page_size()), MAP_SHARED);
}

static void cached_file(struct arena *arena)
{
	arena->count *= 2;
	private_file(arena);
	arena__isolate_pages(arena);
}

static void evicted_file(struct arena *arena)
{
	private_file(arena);
	arena__advise(arena, MADV_RANDOM);
	arena__evict_file(arena);
}

static void clean_shared_file(struct arena *arena)
{
	shared_file(arena);
	arena__advise(arena, MADV_POPULATE_READ);
}

static void slow_disk(struct arena *arena)
{
	int fd = open(getenv("PERF_FAULT_SLOW_DISK") ?: "", O_RDONLY);

	if (fd < 0)
		skip("needs PERF_FAULT_SLOW_DISK to name a device that is slow to read");
	arena__map_file(arena, fd, MAP_PRIVATE);
	arena__advise(arena, MADV_RANDOM);
	check_eq(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), 0);
}

static void truncated_file(struct arena *arena)
{
	arena__map_file(arena, must(memfd_create("empty", 0)), MAP_SHARED);
	abandon_access_on(SIGBUS);
}

static void forbidden(struct arena *arena)
{
	anonymous(arena);
	must(mprotect(arena->base, arena__size(arena), PROT_NONE));
	abandon_access_on(SIGSEGV);
}

/* The top of the address space, where no architecture has a page or counts a fault. */
static void beyond_user_space(struct arena *arena)
{
	arena->stride = 1;
	arena->base = (char *)(-page_size() - arena->count);
	abandon_access_on(SIGSEGV);
}

static void read_buffer(struct arena *arena)
{
	anonymous(arena);
	arena->fd = must(open("/dev/zero", O_RDONLY));
}

static void served_late(struct arena *arena)
{
	static struct userfault server = { .delay_ms = USERFAULT_DELAY_MS };

	anonymous(arena);
	userfault__start(&server, arena);
}

static void unprotected_late(struct arena *arena)
{
	static struct userfault server = { .delay_ms = USERFAULT_DELAY_MS, .write_protect = true };

	written(arena);
	userfault__start(&server, arena);
}

static bool interrupt(pid_t thread)
{
	must(tgkill(getpid(), thread, SIGUSR1));
	return false;
}

static void never_served(struct arena *arena)
{
	static struct userfault server = { .delay_ms = USERFAULT_DELAY_MS, .meanwhile = interrupt };

	anonymous(arena);
	abandon_access_on(SIGUSR1);
	userfault__start(&server, arena);
}

/* A frame-pointer walk from inside libc's read() misses this function, and finds its caller. */
static void read_into(int fd, char *address)
{
	check_eq(read(fd, address, 1), 1);
}

/* This call stores one word. After a fault, a copy such as read()'s may try again by bytes. */
static void fail_to_get_into(char *address)
{
	check(prctl(PR_GET_PDEATHSIG, address) && errno == EFAULT);
}

static void start_reading(const struct arena *arena, size_t i)
{
	check_eq(posix_fadvise(arena->fd, i * arena->stride, 1, POSIX_FADV_WILLNEED), 0);
}

#define FAULT_FUNCTION(name, access)                        \
	static void fault_##name(const struct arena *arena) \
	{                                                   \
		for (size_t i = 0; i < arena->count; i++)   \
			access;                             \
	}

#define LOAD load(arena__at(arena, i))
#define STORE store(arena__at(arena, i))

FAULT_FUNCTION(refused, ABANDONED(STORE))
FAULT_FUNCTION(refused_early, ABANDONED(LOAD))
FAULT_FUNCTION(sigbus, ABANDONED(LOAD))
FAULT_FUNCTION(userfault, LOAD)
FAULT_FUNCTION(userfault_wp, STORE)
FAULT_FUNCTION(interrupted, ABANDONED(LOAD))
FAULT_FUNCTION(swap_in, LOAD)
FAULT_FUNCTION(swap_cached, STORE)
FAULT_FUNCTION(swap_shmem, STORE)
FAULT_FUNCTION(file_read, LOAD)
FAULT_FUNCTION(file_read_write, STORE)
FAULT_FUNCTION(file_in_flight, (start_reading(arena, i), LOAD))
FAULT_FUNCTION(numa, LOAD)
FAULT_FUNCTION(numa_huge, LOAD)
FAULT_FUNCTION(copy_on_write, STORE)
FAULT_FUNCTION(cow_reuse, STORE)
FAULT_FUNCTION(cow_zero, STORE)
FAULT_FUNCTION(cow_file, STORE)
FAULT_FUNCTION(cow_huge, STORE)
FAULT_FUNCTION(cow_hugetlb, STORE)
FAULT_FUNCTION(huge_page, STORE)
FAULT_FUNCTION(huge_shmem, STORE)
FAULT_FUNCTION(hugetlb, STORE)
FAULT_FUNCTION(file_cached, LOAD)
FAULT_FUNCTION(file_shared, STORE)
FAULT_FUNCTION(shmem_cached, STORE)
FAULT_FUNCTION(first_touch, STORE)
FAULT_FUNCTION(zero_page, LOAD)
FAULT_FUNCTION(shmem_new, LOAD)
FAULT_FUNCTION(other, STORE)
FAULT_FUNCTION(kernel_read, read_into(arena->fd, arena__at(arena, i)))
FAULT_FUNCTION(kernel_efault, fail_to_get_into(arena__at(arena, i)))

#define USER_READ PERF_FAULT_ACCESS_USER
#define USER_WRITE (PERF_FAULT_ACCESS_USER | PERF_FAULT_ACCESS_WRITE)
#define KERNEL_WRITE PERF_FAULT_ACCESS_WRITE

#define RESOLVED (1 << PERF_FAULT_RESULT_MINOR | 1 << PERF_FAULT_RESULT_MAJOR)
#define ONLY(result) .may = 1 << PERF_FAULT_RESULT_##result, .must = 1 << PERF_FAULT_RESULT_##result
#define SOME(result) .may = RESOLVED, .must = 1 << PERF_FAULT_RESULT_##result
#define EITHER .may = RESOLVED
#define CAUSE(name) PERF_FAULT_CAUSE_##name

/* The first scenario of each cause has the cause's name. */
const struct scenario scenarios[] = {
	{ "refused", forbidden, fault_refused, USER_WRITE, CAUSE(REFUSED), ONLY(SIGSEGV) },
	{ "refused-early", beyond_user_space, fault_refused_early, USER_READ, CAUSE(REFUSED),
	  ONLY(SIGSEGV) },
	{ "sigbus", truncated_file, fault_sigbus, USER_READ, CAUSE(REFUSED), ONLY(SIGBUS) },
	{ "userfault", served_late, fault_userfault, USER_READ, CAUSE(USERFAULT), EITHER },
	{ "userfault-wp", unprotected_late, fault_userfault_wp, USER_WRITE, CAUSE(USERFAULT),
	  EITHER },
	{ "interrupted", never_served, fault_interrupted, USER_READ, CAUSE(USERFAULT),
	  ONLY(INTERRUPTED) },
	{ "swap-in", swapped, fault_swap_in, USER_READ, CAUSE(SWAP_IN), SOME(MAJOR) },
	{ "swap-cached", swap_cached, fault_swap_cached, USER_WRITE, CAUSE(SWAP_IN), SOME(MINOR) },
	{ "swap-shmem", shmem_swapped, fault_swap_shmem, USER_WRITE, CAUSE(SWAP_IN), EITHER },
	{ "file-read", evicted_file, fault_file_read, USER_READ, CAUSE(FILE_READ), ONLY(MAJOR) },
	{ "file-read-write", evicted_file, fault_file_read_write, USER_WRITE, CAUSE(FILE_READ),
	  ONLY(MAJOR) },
	{ "file-in-flight", slow_disk, fault_file_in_flight, USER_READ, CAUSE(FILE_READ), EITHER },
	{ "numa", numa_marked, fault_numa, USER_READ, CAUSE(NUMA), ONLY(MINOR) },
	{ "numa-huge", thp_numa_marked, fault_numa_huge, USER_READ, CAUSE(NUMA), ONLY(MINOR) },
	{ "copy-on-write", shared_with_child, fault_copy_on_write, USER_WRITE, CAUSE(COPY_ON_WRITE),
	  ONLY(MINOR) },
	{ "cow-reuse", once_shared, fault_cow_reuse, USER_WRITE, CAUSE(COPY_ON_WRITE),
	  ONLY(MINOR) },
	{ "cow-zero", zero_pages, fault_cow_zero, USER_WRITE, CAUSE(COPY_ON_WRITE), ONLY(MINOR) },
	{ "cow-file", private_file, fault_cow_file, USER_WRITE, CAUSE(COPY_ON_WRITE), ONLY(MINOR) },
	{ "cow-huge", thp_once_shared, fault_cow_huge, USER_WRITE, CAUSE(COPY_ON_WRITE),
	  ONLY(MINOR) },
	{ "cow-hugetlb", hugetlb_once_shared, fault_cow_hugetlb, USER_WRITE, CAUSE(COPY_ON_WRITE),
	  ONLY(MINOR) },
	{ "huge-page", thp, fault_huge_page, USER_WRITE, CAUSE(HUGE_PAGE), ONLY(MINOR) },
	{ "huge-shmem", thp_shmem, fault_huge_shmem, USER_WRITE, CAUSE(HUGE_PAGE), ONLY(MINOR) },
	{ "hugetlb", hugetlb, fault_hugetlb, USER_WRITE, CAUSE(HUGE_PAGE), ONLY(MINOR) },
	{ "file-cached", cached_file, fault_file_cached, USER_READ, CAUSE(FILE_CACHED),
	  ONLY(MINOR) },
	{ "file-shared", shared_file, fault_file_shared, USER_WRITE, CAUSE(FILE_CACHED),
	  ONLY(MINOR) },
	{ "shmem-cached", shmem_present, fault_shmem_cached, USER_WRITE, CAUSE(FILE_CACHED),
	  ONLY(MINOR) },
	{ "first-touch", anonymous, fault_first_touch, USER_WRITE, CAUSE(FIRST_TOUCH),
	  ONLY(MINOR) },
	{ "zero-page", anonymous, fault_zero_page, USER_READ, CAUSE(FIRST_TOUCH), ONLY(MINOR) },
	{ "shmem-new", shmem, fault_shmem_new, USER_READ, CAUSE(FIRST_TOUCH), ONLY(MINOR) },
	{ "other", clean_shared_file, fault_other, USER_WRITE, CAUSE(OTHER), ONLY(MINOR) },
	{ "kernel-read", read_buffer, fault_kernel_read, KERNEL_WRITE, CAUSE(FIRST_TOUCH),
	  ONLY(MINOR) },
	{ "kernel-efault", forbidden, fault_kernel_efault, KERNEL_WRITE, CAUSE(REFUSED),
	  ONLY(FIXUP) },
};

const size_t scenario_count = COUNT_OF(scenarios);

const struct scenario *scenario__find(const char *name)
{
	for (size_t i = 0; i < scenario_count; i++)
		if (!strcmp(scenarios[i].name, name))
			return &scenarios[i];
	return NULL;
}

struct arena scenario__prepare(const struct scenario *scenario, size_t count)
{
	struct arena arena = { .count = count };

	settle_task();
	scenario->prepare(&arena);
	return arena;
}

uint64_t scenario__run(const struct scenario *scenario, const struct arena *arena)
{
	uint64_t start;

	prefault_self();
	start = now_ns();
	scenario->fault(arena);
	return now_ns() - start;
}
