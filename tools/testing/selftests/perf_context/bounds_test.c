// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whatever a user stack holds, and however few markers a chain may have, the
 * walk ends and no frame passes for a marker.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "arch.h"
#include "sampler.h"

#define MARKER_LIMIT "/proc/sys/kernel/perf_event_max_contexts_per_stack"
#define SOME_CODE 0x1234

/* Older headers lack attr.defer_callchain and its marker. */
#define DEFER_CALLCHAIN (1ULL << 38)
#define USER_DEFERRED ((uint64_t)-640)

struct frame {
	_Alignas(16) uint64_t word[4];
};

static struct sampler sampler = { .fd = -1 };
static char old_limit[32];

static void restore_limit(void)
{
	if (sampler.fd >= 0)
		sampler__close(&sampler);
	write_file(MARKER_LIMIT, old_limit);
}

static void set_limit(const char *limit)
{
	if (geteuid())
		skip("needs root");
	snprintf(old_limit, sizeof(old_limit), "%ld", read_number(MARKER_LIMIT));
	write_file(MARKER_LIMIT, limit);
	atexit(restore_limit);
}

/* Faults in the kernel, while this function's caller seems to be @frames. */
static void fault_under(const struct frame *frames, struct utsname *untouched)
{
	uintptr_t *own = __builtin_frame_address(0);
	uintptr_t caller = *own;

	*own = (uintptr_t)frames;
	uname(untouched);
	*own = caller;
}

/* The chain of a kernel fault whose user frames return to @addresses, the last for ever. */
static struct chain forge(const uint64_t *addresses, size_t count, bool contexts)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_PAGE_FAULTS, 1);
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct frame frames[MAX_FRAMES];
	struct utsname name;
	struct chain chain;

	check(page != MAP_FAILED);
	for (size_t i = 0; i < count; i++) {
		frames[i].word[0] = (uintptr_t)&frames[i + 1 < count ? i + 1 : i];
		frames[i].word[RETURN_WORD] = addresses[i];
	}
	/* The dynamic linker must not meet the forged frames. */
	uname(&name);

	ask_for_markers(&attr, contexts);
	attr.exclude_user = 1;
	sampler = sampler__open(attr, 0, -1);
	sampler__enable(&sampler, true);
	fault_under(frames, page);
	sampler__enable(&sampler, false);
	check(sampler__next(&sampler, &chain));
	return chain;
}

static struct chain forge_loop(bool contexts)
{
	return forge(&(uint64_t){ SOME_CODE }, 1, contexts);
}

static void check_ends_in_loop(const struct chain *chain, size_t markers)
{
	check_eq(chain__count(chain, is_marker), markers);
	check_eq(chain->word[chain->length - 1], SOME_CODE);
	if (FOLLOWS_LOOPS)
		check_eq(chain->length, MAX_FRAMES + markers);
}

static void looping_frames(void)
{
	struct chain chain = forge_loop(true);

	check_eq(chain.word[0], PERF_CONTEXT_KERNEL);
	check_ends_in_loop(&chain, 2);
}

static void check_nudged(bool contexts)
{
	static const uint64_t old = PERF_CONTEXT_MAX - 1, new = PERF_CONTEXT_BASE - 1;
	static const uint64_t last = PERF_CONTEXT_BASE + PERF_CONTEXT_RESERVED - 1;
	const uint64_t addresses[] = {
		SOME_CODE,
		PERF_CONTEXT_KERNEL,
		PERF_CONTEXT_USER,
		PERF_CONTEXT_MAX,
		UINT64_MAX,
		PERF_CONTEXT_BASE,
		PERF_CONTEXT_NMI,
		PERF_CONTEXT_SOFTIRQ,
		last,
		last + 1,
		SOME_CODE,
	};
	uint64_t wanted[] = { SOME_CODE, old, old, old, old, new, new, new, new, last + 1 };
	struct chain chain = forge(addresses, COUNT_OF(addresses), contexts);

	/* Losing a signature takes an address out of the markers' range. */
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		if (without_signature(addresses[i]) != addresses[i])
			wanted[i] = without_signature(addresses[i]);
	}
	check_ends_in_loop(&chain, 2);
	if (!memmem(chain.word, chain.length * sizeof(uint64_t), wanted, sizeof(wanted)))
		chain__fail(&chain, "the addresses are not just below the markers");
}

static void frames_that_hold_markers(void)
{
	check_nudged(true);
}

static void frames_that_hold_markers_without_the_flag(void)
{
	check_nudged(false);
}

static void one_marker_keeps_the_user_part(void)
{
	struct chain chain;

	set_limit("1");
	chain = forge_loop(true);
	check_eq(chain.word[0], PERF_CONTEXT_USER);
	check_ends_in_loop(&chain, 1);
}

/* No user frame can be stored, and the walker must not wait for one that can. */
static void one_marker_without_the_flag(void)
{
	struct chain chain;

	set_limit("1");
	chain = forge_loop(false);
	check_eq(chain.word[0], PERF_CONTEXT_KERNEL);
	check_eq(chain__count(&chain, is_marker), 1);
	check_range(chain.length, 2, MAX_FRAMES);
}

static void no_marker_at_all(void)
{
	set_limit("0");
	check_eq(forge_loop(true).length, 0);
}

/* KERNEL and USER take the two markers, which leaves none for HARDIRQ. */
static void two_markers_drop_the_interrupt(void)
{
	struct chain chain;

	set_limit("2");
	sampler = sampler__open(tracepoint_attr("timer/hrtimer_expire_entry"), 0, -1);
	sampler__enable(&sampler, true);
	while (!sampler__next(&sampler, &chain))
		check(is_patient());
	check_eq(chain.word[0], PERF_CONTEXT_KERNEL);
	check_eq(chain.word[1], PERF_CONTEXT_USER);
	check_eq(chain__count(&chain, is_marker), 2);
	check_range(chain.length, 3, MAX_FRAMES + 2);
}

/* The cookie of a deferred user part takes the place of a marker, and must not be left out. */
static void deferred_user_part_keeps_its_cookie(void)
{
	struct perf_event_attr attr = tracepoint_attr("timer/hrtimer_expire_entry");
	const uint64_t user = PERF_CONTEXT_USER;
	struct chain chain;

	set_limit("3");
	*(uint64_t *)((char *)&attr + offsetof(struct perf_event_attr, read_format) + 8) |=
		DEFER_CALLCHAIN;
	sampler__close((struct sampler[]){ sampler__open(software_attr(0, 1000000), 0, -1) });
	if (close(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)))
		skip("the kernel cannot defer callchains");
	sampler = sampler__open(attr, 0, -1);
	sampler__enable(&sampler, true);
	while (!sampler__next(&sampler, &chain))
		check(is_patient());
	check_eq(chain.word[0], PERF_CONTEXT_KERNEL);
	if (memmem(chain.word, chain.length * sizeof(uint64_t), &user, sizeof(user)))
		skip("this architecture cannot defer callchains");
	check_eq(chain.word[1], USER_DEFERRED);
	check_eq(chain.length, 3);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(looping_frames),
		TEST(frames_that_hold_markers),
		TEST(frames_that_hold_markers_without_the_flag),
		TEST(one_marker_keeps_the_user_part),
		TEST(one_marker_without_the_flag),
		TEST(no_marker_at_all),
		TEST(two_markers_drop_the_interrupt),
		TEST(deferred_user_part_keeps_its_cookie),
	};

	return run_tests(tests, COUNT_OF(tests));
}
