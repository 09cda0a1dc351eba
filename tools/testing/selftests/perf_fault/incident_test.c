// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each kind of memory_incident, as a user without privilege where that can be.
 */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "pressure.h"

#define PAGES 32
#define PATIENCE_NS 60000000000ULL

/* io.cost imposes no delay that is shorter. */
#define LEAST_IO_DELAY_NS 250000

static struct event watch_on(pid_t thread, enum perf_incident_kind kind, uint64_t threshold)
{
	struct perf_event_attr attr = fault_attr(
		"memory_incident", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW);
	char filter[32];

	attr.config1 = threshold;
	snprintf(filter, sizeof(filter), "kind == %d", kind);
	return event__open_filtered(attr, thread, -1, filter);
}

static struct event watch(enum perf_incident_kind kind)
{
	drop_privilege();
	return watch_on(0, kind, 0);
}

/* Whoever reads them, the samples are of user mode. */
static struct samples incidents_of(const struct event *event)
{
	struct samples samples = event__samples(event, NULL);

	for (size_t i = 0; i < samples.count; i++) {
		check_eq(samples.at[i].mode, PERF_RECORD_MISC_USER);
		check_eq(samples.at[i].chain[0], PERF_CONTEXT_USER);
	}
	return samples;
}

static struct perf_incident_record only_incident(const struct event *event, long call)
{
	struct samples samples = incidents_of(event);

	check_eq(samples.count, 1);
	check_eq(samples.at->incident.syscall, call);
	return samples.at->incident;
}

static struct arena new_pages(int flags)
{
	struct arena arena = { .count = PAGES };

	arena__map(&arena, flags);
	return arena;
}

static void check_populate(const struct event *event, long call, uint64_t start)
{
	uint64_t elapsed = now_ns() - start;
	struct perf_incident_record incident = only_incident(event, call);

	check_range(incident.duration, 1, elapsed);
	check_eq(incident.faults, PAGES);
}

static void populate_by_mmap(void)
{
	struct event event = watch(PERF_INCIDENT_POPULATE);
	uint64_t start = now_ns();

	must(mmap(NULL, PAGES * page_size(), PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	check_populate(&event, SYS_mmap, start);
}

static void populate_by_mlock(void)
{
	struct event event = watch(PERF_INCIDENT_POPULATE);
	struct arena arena = new_pages(MAP_PRIVATE);
	uint64_t start = now_ns();

	must(mlock(arena.base, arena__size(&arena)));
	check_populate(&event, SYS_mlock, start);
}

static void populate_by_madvise(void)
{
	struct event event = watch(PERF_INCIDENT_POPULATE);
	struct arena arena = new_pages(MAP_PRIVATE);
	uint64_t start = now_ns();

	arena__advise(&arena, MADV_POPULATE_WRITE);
	check_populate(&event, SYS_madvise, start);
}

static void threshold_only_counts(void)
{
	struct event event = watch_on(0, PERF_INCIDENT_POPULATE, PATIENCE_NS);
	struct arena arena = new_pages(MAP_PRIVATE);

	arena__advise(&arena, MADV_POPULATE_WRITE);
	check(event__count(&event));
	check_eq(incidents_of(&event).count, 0);
}

static void fork_is_a_stall(void)
{
	struct event event = watch(PERF_INCIDENT_FORK);
	uint64_t start = now_ns(), elapsed;

	if (!must(fork()))
		_exit(0);
	elapsed = now_ns() - start;
	check_range(only_incident(&event, SYS_clone).duration, 1, elapsed);
}

/* Without swap, nothing can be reclaimed, so the kernel makes the task sleep instead. */
static void throttling_matches_own_clock(void)
{
	struct event event = watch_on(0, PERF_INCIDENT_THROTTLED, 10000000);
	struct arena arena = { .count = (64 << 20) / page_size() };
	uint64_t start = 0;

	enter_new_cgroup();
	arena__map(&arena, MAP_PRIVATE);
	check(try_setting("memory.swap.max", "0"));
	limit_own_cgroup("memory.high", 8 << 20);
	check_eq(event.ring->data_head, 0);
	for (size_t i = 0; !__atomic_load_n(&event.ring->data_head, __ATOMIC_ACQUIRE); i++) {
		check(i < arena.count);
		start = now_ns();
		store(arena__at(&arena, i));
	}
	start = now_ns() - start;
	check(try_setting("memory.high", "max"));
	check_range(incidents_of(&event).at->incident.duration, 10000000, start);
}

/* A write to swap cannot wait its turn, so the task pays for it as it leaves the kernel. */
static void io_throttling_matches_own_clock(void)
{
	struct event event = watch_on(0, PERF_INCIDENT_IO_THROTTLED, 0);
	struct event for_memory = watch_on(0, PERF_INCIDENT_THROTTLED, 0);
	struct arena swapped = { .count = (1 << 20) / page_size() };
	uint64_t start, elapsed, stalled = 0;
	struct samples samples;

	enter_new_cgroup();
	ration_swap_disk(1 << 18);
	arena__map(&swapped, MAP_PRIVATE);
	/* A page of zeroes would not be written. */
	for (size_t i = 0; i < swapped.count; i++)
		store(arena__at(&swapped, i));
	start = now_ns();
	arena__advise(&swapped, MADV_PAGEOUT);
	must(ioctl(event.fd, PERF_EVENT_IOC_DISABLE, 0));
	elapsed = now_ns() - start;

	samples = incidents_of(&event);
	check(samples.count);
	for (size_t i = 0; i < samples.count; i++)
		stalled += samples.at[i].incident.duration;
	check_range(stalled, LEAST_IO_DELAY_NS, elapsed);
	check_eq(incidents_of(&for_memory).count, 0);
}

static void lock_holder_tells_its_call(void)
{
	struct arena arena = new_pages(MAP_PRIVATE);
	uint64_t start = now_ns();
	struct event event;

	drop_privilege();
	event__open(fault_attr("page_fault_exit", 0));
	event = watch_on(keep_mmap_lock_busy(&arena), PERF_INCIDENT_LOCK_HELD, 0);
	while (!__atomic_load_n(&event.ring->data_head, __ATOMIC_ACQUIRE)) {
		check(now_ns() - start < PATIENCE_NS);
		store(arena.base);
		arena__advise(&arena, MADV_DONTNEED);
	}
	check_eq(incidents_of(&event).at->incident.syscall, SYS_mprotect);
}

static void check_release(const struct event *event, long call, const char *start, size_t pages)
{
	struct perf_incident_record incident = only_incident(event, call);

	check_eq(incident.address, (uintptr_t)start);
	check_eq(incident.size, pages * page_size());
}

static void release_by_munmap(void)
{
	struct arena arena = new_pages(MAP_PRIVATE);
	struct event event = watch(PERF_INCIDENT_UNMAP);

	must(munmap(arena__at(&arena, 2), 3 * page_size()));
	check_release(&event, SYS_munmap, arena__at(&arena, 2), 3);
}

static void release_by_brk(void)
{
	struct event event = watch(PERF_INCIDENT_UNMAP);
	char *end = sbrk(0);

	end += -(uintptr_t)end % page_size();
	must(brk(end + 4 * page_size()));
	must(brk(end));
	check_release(&event, SYS_brk, end, 4);
}

static void release_by_madvise(void)
{
	struct arena private = new_pages(MAP_PRIVATE), shared = new_pages(MAP_SHARED);
	struct event event = watch(PERF_INCIDENT_DISCARD);

	arena__advise(&private, MADV_FREE);
	arena__advise(&private, MADV_DONTNEED);
	check_release(&event, SYS_madvise, private.base, PAGES);
	event = watch(PERF_INCIDENT_DISCARD);
	arena__advise(&shared, MADV_REMOVE);
	check_release(&event, SYS_madvise, shared.base, PAGES);
}

static void a_user_cannot_watch_others(void)
{
	struct perf_event_attr attr;

	drop_privilege();
	attr = fault_attr("memory_incident", PERF_SAMPLE_RAW);
	must(open_attr(attr, 0, -1));
	check(open_attr(attr, 1, -1) < 0 && errno == EACCES);
	check(open_attr(attr, -1, 0) < 0 && (errno == EACCES || errno == EPERM));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(populate_by_mmap),
		TEST(populate_by_mlock),
		TEST(populate_by_madvise),
		TEST(threshold_only_counts),
		TEST(fork_is_a_stall),
		TEST(throttling_matches_own_clock),
		TEST(io_throttling_matches_own_clock),
		TEST(lock_holder_tells_its_call),
		TEST(release_by_munmap),
		TEST(release_by_brk),
		TEST(release_by_madvise),
		TEST(a_user_cannot_watch_others),
	};

	return run_tests(tests, COUNT_OF(tests));
}
