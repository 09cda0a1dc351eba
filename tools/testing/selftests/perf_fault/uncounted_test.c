// SPDX-License-Identifier: GPL-2.0-only
/*
 * What Linux's page-faults event misses: faults that are refused before they
 * reach it, and the refills of powerpc's hash MMU.
 */
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 16
#define USER_READ PERF_FAULT_ACCESS_USER
#define USER_WRITE (PERF_FAULT_ACCESS_USER | PERF_FAULT_ACCESS_WRITE)

/* The layout of powerpc:hash_refill. */
struct refill_record {
	struct perf_fault_common common;
	uint64_t address, ip, duration;
	uint32_t access;
};

struct watch {
	struct event entry, ended, counter;
};

static struct watch watch_faults(void)
{
	return (struct watch){
		.entry = event__open(fault_attr("page_fault_entry", PERF_SAMPLE_RAW)),
		.ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW)),
		.counter = event__open(software_attr(PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_ADDR)),
	};
}

/* Each place had one refused fault, beside those that the software event saw. */
static void check_refused(const struct watch *watch, const struct arena *arena, size_t counted,
			  unsigned int access, enum perf_fault_result result)
{
	struct samples entries = event__samples(&watch->entry, arena);
	struct samples exits = event__samples(&watch->ended, arena);
	size_t refused = 0;

	check_eq(event__samples(&watch->counter, arena).count, counted);
	check_eq(entries.count, FAULTS + counted);
	check_eq(exits.count, FAULTS + counted);
	for (size_t i = 0; i < exits.count; i++) {
		const struct perf_fault_exit_record *record = &exits.at[i].raw;

		if (record->cause != PERF_FAULT_CAUSE_REFUSED)
			continue;
		check_eq(record->address, (uintptr_t)arena__at(arena, refused));
		check_eq(record->ip, entries.at[i].raw.ip);
		check_eq(record->access, access);
		check_eq(record->result, result);
		refused++;
	}
	check_eq(refused, FAULTS);
}

/* On powerpc this is a segment interrupt, which never comes to do_page_fault(). */
static void read_outside_user_space(void)
{
	const struct scenario *scenario = scenario__find("refused-early");
	struct watch watch = watch_faults();
	struct arena arena = scenario__prepare(scenario, FAULTS);

	scenario__run(scenario, &arena);
	check_refused(&watch, &arena, 0, USER_READ, PERF_FAULT_RESULT_SIGSEGV);
}

/* As memset() does it. */
static void clear_cache_line(char *address)
{
#ifdef __powerpc64__
	asm volatile("dcbz 0, %0" : : "r"(address) : "memory");
#else
	store(address);
#endif
}

/* powerpc's processor does not say that these are writes. */
static void write_outside_user_space(void)
{
	struct arena arena = { .base = (char *)(-2 * page_size()), .stride = 128, .count = FAULTS };
	struct watch watch = watch_faults();

	abandon_access_on(SIGSEGV);
	for (size_t i = 0; i < FAULTS; i += 2) {
		ABANDONED(store(arena__at(&arena, i)));
		ABANDONED(clear_cache_line(arena__at(&arena, i + 1)));
	}
	check_refused(&watch, &arena, 0, USER_WRITE, PERF_FAULT_RESULT_SIGSEGV);
}

/* FUTEX_WAIT reads its word with page faults disabled, and then again with them enabled. */
static void page_faults_disabled(void)
{
	struct arena arena = { .count = FAULTS };
	struct watch watch;

	require_root();
	arena__map(&arena, MAP_PRIVATE);
	watch = watch_faults();
	for (size_t i = 0; i < FAULTS; i++) {
		check(syscall(SYS_futex, arena__at(&arena, i), FUTEX_WAIT_PRIVATE, 1, NULL) < 0);
		check_eq(errno, EAGAIN);
	}
	check_refused(&watch, &arena, FAULTS, 0, PERF_FAULT_RESULT_FIXUP);
}

static bool has_hash_mmu(void)
{
#ifdef __powerpc64__
	FILE *info = fopen("/proc/cpuinfo", "r");
	bool hash = false;
	char line[256];

	check(info);
	while (fgets(line, sizeof(line), info))
		hash |= !strncmp(line, "MMU", 3) && strstr(line, "Hash");
	fclose(info);
	return hash;
#else
	skip("is for powerpc only");
#endif
}

/* Pages that a system call has mapped are in Linux's page tables, but not in the hash table. */
static struct arena mapped_pages(void)
{
	struct arena arena = { .count = FAULTS };

	settle_task();
	arena__map(&arena, MAP_PRIVATE);
	arena__advise(&arena, MADV_POPULATE_WRITE);
	return arena;
}

static void forbid_subpages(const struct arena *arena)
{
#ifdef SYS_subpage_prot
	uint32_t no_access[FAULTS];

	memset(no_access, 0xff, sizeof(no_access));
	if (!syscall(SYS_subpage_prot, arena->base, arena__size(arena), no_access))
		return;
#endif
	(void)arena;
	skip("needs CONFIG_PPC_SUBPAGE_PROT");
}

static void subpage_protection(void)
{
	struct watch watch;
	struct arena arena;

	if (!has_hash_mmu())
		skip("needs the hash MMU");
	arena = mapped_pages();
	forbid_subpages(&arena);
	abandon_access_on(SIGSEGV);
	watch = watch_faults();
	for (size_t i = 0; i < FAULTS; i++)
		ABANDONED(store(arena__at(&arena, i)));
	check_refused(&watch, &arena, 0, USER_WRITE, PERF_FAULT_RESULT_SIGSEGV);
}

static void hash_refills_are_not_page_faults(void)
{
	bool hash = has_hash_mmu();
	struct samples refills;
	uint64_t start, elapsed;
	struct event refill;
	struct watch watch;
	struct arena arena;

	require_root();
	refill = event__open(tracepoint_attr("powerpc", "hash_refill", PERF_SAMPLE_RAW));
	watch = watch_faults();
	arena = mapped_pages();
	start = now_ns();
	for (size_t i = 0; i < 2UL * FAULTS; i++)
		store(arena__at(&arena, i % FAULTS));
	elapsed = now_ns() - start;

	refills = event__samples(&refill, hash ? &arena : NULL);
	check_eq(refills.count, hash ? FAULTS : 0);
	check_eq(event__samples(&watch.entry, &arena).count, 0);
	check_eq(event__samples(&watch.counter, &arena).count, 0);
	for (size_t i = 0; i < refills.count; i++) {
		struct refill_record record;

		memcpy(&record, &refills.at[i].raw, sizeof(record));
		check_eq(record.address, (uintptr_t)arena__at(&arena, i));
		check_eq(record.access, USER_WRITE);
		check_range(record.duration, 1, elapsed);
	}
}

int main(void)
{
	static const struct test tests[] = {
		TEST(read_outside_user_space),
		TEST(write_outside_user_space),
		TEST(page_faults_disabled),
		TEST(subpage_protection),
		TEST(hash_refills_are_not_page_faults),
	};

	return run_tests(tests, COUNT_OF(tests));
}
