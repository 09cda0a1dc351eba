// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each wait of page_fault_exit, the pages that a fault maps, and its flags.
 * Where a wait cannot be forced on one fault, a test goes on until one has it.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "pressure.h"
#include "scenario.h"

#define MIB (1UL << 20)
#define CHARGE_BATCH 64
#define DELAY_NS 20000000ULL
#define PATIENCE_NS 60000000000ULL

static int frozen_fd;

static struct event watch(const char *filter)
{
	struct perf_event_attr attr = fault_attr("page_fault_exit", PERF_SAMPLE_RAW);

	return filter ? event__open_filtered(attr, 0, -1, filter) : event__open(attr);
}

static void require_series(void)
{
	fault_attr("page_fault_exit", 0);
}

/* Every record that a test looks at must add up. */
static struct perf_fault_exit_record checked(const struct sample *sample)
{
	const struct perf_fault_exit_record *ended = &sample->raw;
	uint64_t waits = ended->io_ns + ended->lock_ns + ended->userfault_ns + ended->reclaim_ns +
			 ended->compaction_ns + ended->writeback_ns + ended->blocked_ns;

	check_range(waits + ended->preempted_ns + ended->throttled_ns, 0, ended->duration);
	check_range(ended->asleep_ns, ended->io_ns + ended->userfault_ns + ended->blocked_ns,
		    waits);
	return *ended;
}

static struct perf_fault_exit_record first_of(const struct event *event, const struct arena *arena)
{
	struct samples samples = event__samples(event, arena);

	check(samples.count);
	return checked(samples.at);
}

static struct perf_fault_exit_record fault_of(const char *name)
{
	const struct scenario *scenario = scenario__find(name);
	struct event event = watch(NULL);
	struct arena arena = scenario__prepare(scenario, 1);
	struct samples samples;

	scenario__run(scenario, &arena);
	samples = event__samples(&event, &arena);
	check(samples.count);
	return checked(&samples.at[samples.count - 1]);
}

static bool has_sample(const struct event *event)
{
	return __atomic_load_n(&event->ring->data_head, __ATOMIC_ACQUIRE);
}

/* Stores to the arena's pages, round after round, until one of those faults matches @filter. */
static struct perf_fault_exit_record store_until(const struct arena *arena, const char *filter,
						 int advice)
{
	uint64_t start = now_ns();
	struct event event;
	char text[256];

	snprintf(text, sizeof(text), "address >= %lu && address < %lu && %s",
		 (uintptr_t)arena->base, (uintptr_t)arena__at(arena, arena->count), filter);
	event = watch(text);
	for (size_t i = 0; !has_sample(&event); i = (i + 1) % arena->count) {
		if (now_ns() - start > PATIENCE_NS)
			fail("no fault had %s", filter);
		store(arena__at(arena, i));
		if (i + 1 == arena->count)
			arena__advise(arena, advice);
	}
	return first_of(&event, arena);
}

static void first_touch_only_runs(void)
{
	struct perf_fault_exit_record ended = fault_of("first-touch");

	check_eq(ended.asleep_ns + ended.lock_ns + ended.reclaim_ns + ended.writeback_ns, 0);
	check_eq(ended.pages, 1);
	check_eq(ended.flags, 0);
	check_eq(ended.holder, 0);
}

static void pages_are_counted(void)
{
	struct arena huge = { .count = 1 }, file = { .count = 64 };
	struct event event = watch(NULL);
	struct samples samples;
	size_t pages = 0;

	arena__map_thp(&huge, MAP_PRIVATE);
	arena__map_file(&file, disk_file(file.count * page_size()), MAP_SHARED);
	store(huge.base);
	for (size_t i = 0; i < file.count; i++)
		load(arena__at(&file, i));
	check_eq(first_of(&event, &huge).pages, huge.stride / page_size());
	samples = event__samples(&event, &file);
	for (size_t i = 0; i < samples.count; i++)
		pages += samples.at[i].raw.pages;
	check_eq(pages, file.count);
}

/* A host can stop the CPU between the handler's wake-up and the sleep, which counts as running. */
static void userfault(void)
{
	const struct scenario *scenario = scenario__find("userfault");
	struct event event = watch(NULL);
	struct arena arena = scenario__prepare(scenario, 5);
	struct samples samples;
	size_t waited = 0;

	scenario__run(scenario, &arena);
	samples = event__samples(&event, &arena);
	for (size_t i = 0; i < samples.count; i++) {
		struct perf_fault_exit_record ended = checked(&samples.at[i]);
		uint64_t ns = ended.userfault_ns + ended.preempted_ns;

		waited += ns >= USERFAULT_DELAY_MS * 1000000ULL / 2;
		check_eq(ended.io_ns + ended.blocked_ns, 0);
	}
	check(waited > arena.count / 2);
}

static void io(void)
{
	struct perf_fault_exit_record ended = fault_of("file-in-flight");

	check(ended.io_ns);
	check_eq(ended.userfault_ns + ended.blocked_ns, 0);
}

/* The file must be larger than the disk's window for reading ahead, which can be 8 MiB. */
static void read_ahead_is_a_read(void)
{
	struct arena arena = { .count = 24 * MIB / page_size() };
	struct event event = watch("flags & 1");

	arena__map_file(&arena, disk_file(24 * MIB), MAP_SHARED);
	arena__evict_file(&arena);
	/* Without this, a window of a few large pages has no room to read ahead in. */
	arena__advise(&arena, MADV_SEQUENTIAL);
	for (size_t i = 0; i < arena.count; i++)
		load(arena__at(&arena, i));
	check_eq(first_of(&event, &arena).cause, PERF_FAULT_CAUSE_FILE_READ);
}

static void lock_and_its_holder(void)
{
	struct arena arena = { .count = 256 };
	struct perf_fault_exit_record ended;
	pid_t holder;

	drop_privilege();
	require_series();
	arena__map(&arena, MAP_PRIVATE);
	holder = keep_mmap_lock_busy(&arena);
	ended = store_until(&arena, "holder != 0", MADV_DONTNEED);
	check_eq(ended.holder, holder);
	check(ended.lock_ns);
}

static void *spin_now_and_then(void *unused)
{
	for (;;) {
		usleep(500);
		for (uint64_t start = now_ns(); now_ns() - start < DELAY_NS / 10;)
			;
	}
	return unused;
}

static void preempted(void)
{
	struct arena arena = { .count = 1 };
	pthread_t thread;

	require_series();
	require_root();
	settle_task();
	arena__map_thp(&arena, MAP_PRIVATE);
	check_eq(pthread_create(&thread, NULL, spin_now_and_then, NULL), 0);
	check_eq(pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ 1 }), 0);
	check_eq(store_until(&arena, "preempted_ns >= 2000000", MADV_DONTNEED).userfault_ns, 0);
}

/* The limit may be loose by a batch of charges for each CPU that the task has run on. */
static void reclaim_at_a_limit(void)
{
	struct arena arena = { .count = 8 * MIB / page_size() + 4 * CHARGE_BATCH };
	int fd = disk_file(arena.count * page_size());
	struct event reclaiming = watch("reclaim_ns > 0");
	uint64_t cgroup = enter_new_cgroup();

	arena__map_file(&arena, fd, MAP_SHARED);
	arena__evict_file(&arena);
	/* Pages that are being read ahead cannot be reclaimed, and could fill the cgroup. */
	arena__advise(&arena, MADV_RANDOM);
	limit_own_cgroup("memory.max", 4 * MIB);
	for (size_t i = 0; i < arena.count; i++)
		load(arena__at(&arena, i));
	check(try_setting("memory.max", "max"));
	check_eq(first_of(&reclaiming, &arena).limiting_cgroup, cgroup);
	check_eq(first_of(&reclaiming, &arena).cgroup, cgroup);
}

static void reading_an_evicted_page(void)
{
	struct arena arena = { .count = 1 };
	struct event event;

	require_series();
	arena__map_file(&arena, disk_file(page_size()), MAP_SHARED);
	arena__swap_out(&arena, true);
	event = watch("flags & 2");
	load(arena.base);
	check_eq(first_of(&event, &arena).cause, PERF_FAULT_CAUSE_FILE_READ);
}

/*
 * A cgroup throttles a task in the midst of a fault only if that fault has taken
 * it more than one batch of charges over the limit. A huge page can do that.
 */
static void throttled(void)
{
	struct arena arena = { .count = 2 };

	require_series();
	enter_new_cgroup();
	arena__map_thp(&arena, MAP_PRIVATE);
	if (arena.stride <= CHARGE_BATCH * page_size())
		skip("needs a huge page that is larger than a batch of charges");
	limit_own_cgroup("memory.high", arena.stride / 2);
	check(store_until(&arena, "throttled_ns > 0", MADV_DONTNEED).pages);
}

/*
 * Most of the free memory goes to the hugetlb pool, and most of the rest is cut
 * into small pieces. The huge arena is larger than all that is left, so one of its
 * faults must try compaction. Small pages never run out, which could end in an OOM.
 */
static void compaction(void)
{
	struct arena huge = { .count = 256 * MIB / huge_page_size() };
	struct arena small = { .count = 32 * MIB / page_size() };

	require_series();
	arena__map_thp(&huge, MAP_PRIVATE);
	change_setting_until_exit("/proc/sys/vm/compaction_proactiveness", "0");
	take_available_memory_except(128 * MIB);
	arena__map(&small, MAP_PRIVATE);
	arena__advise(&small, MADV_POPULATE_WRITE);
	for (size_t i = 0; i < small.count; i += 16)
		must(madvise(arena__at(&small, i), 15 * page_size(), MADV_DONTNEED));
	check_eq(store_until(&huge, "compaction_ns > 0", MADV_DONTNEED).io_ns, 0);
}

/* Setting the ratio back also clears the limit in bytes. */
static void writeback(void)
{
	struct arena arena = { .count = 8 * MIB / page_size() };

	require_series();
	arena__map_file(&arena, disk_file(8 * MIB), MAP_SHARED);
	change_setting_until_exit("/proc/sys/vm/dirty_ratio", "1");
	check(try_setting("/proc/sys/vm/dirty_bytes", "%lu", 16 * page_size()));
	check_eq(store_until(&arena, "writeback_ns > 0", MADV_NORMAL).reclaim_ns, 0);
}

static void *thaw_later(void *unused)
{
	usleep(10 * DELAY_NS / 1000);
	must(ioctl(frozen_fd, FITHAW, 0));
	return unused;
}

static void blocked_by_a_frozen_file_system(void)
{
	struct arena arena = { .count = 1 };
	struct event event = watch(NULL);
	pthread_t thread;
	struct perf_fault_exit_record ended;

	require_root();
	if (!getenv("PERF_FAULT_DIR"))
		skip("needs PERF_FAULT_DIR to be on a file system that may be frozen");
	frozen_fd = disk_file(page_size());
	arena__map_file(&arena, frozen_fd, MAP_SHARED);
	must(ioctl(frozen_fd, FIFREEZE, 0));
	check_eq(pthread_create(&thread, NULL, thaw_later, NULL), 0);
	store(arena.base);
	ended = first_of(&event, &arena);
	check(ended.blocked_ns);
	check_eq(ended.lock_ns + ended.userfault_ns, 0);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(first_touch_only_runs),
		TEST(pages_are_counted),
		TEST(userfault),
		TEST(io),
		TEST(read_ahead_is_a_read),
		TEST(lock_and_its_holder),
		TEST(preempted),
		TEST(reclaim_at_a_limit),
		TEST(reading_an_evicted_page),
		TEST(throttled),
		TEST(compaction),
		TEST(writeback),
		TEST(blocked_by_a_frozen_file_system),
	};

	return run_tests(tests, COUNT_OF(tests));
}
