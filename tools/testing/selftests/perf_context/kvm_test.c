// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample in a KVM guest has the guest's frames, under the guest's markers.
 */
#include "../perf_common/check.h"
#include "guest.h"
#include "sampler.h"

#define TEXT_SIZE 4096
#define CALLS "inner outer start"

static struct perf_event_attr clock_attr(void)
{
	return software_attr(PERF_COUNT_SW_CPU_CLOCK, 2000000);
}

static bool is_in_guest(const struct chain *chain)
{
	unsigned int mode = chain->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

/* Taken once the guest has had the time to come to the place where it spins. */
static struct chain sample(struct sampler sampler, const struct guest *guest)
{
	struct chain chain;

	guest__run(guest, 20);
	while (is_patient()) {
		sampler__enable(&sampler, true);
		guest__run(guest, 20);
		sampler__enable(&sampler, false);
		while (sampler__next(&sampler, &chain)) {
			if (is_in_guest(&chain))
				return chain;
		}
	}
	fail("the clock never fired in the guest");
}

static struct chain sample_scene(struct perf_event_attr attr, struct scene scene)
{
	struct sampler sampler = sampler__open(attr, 0, -1);
	struct guest guest = guest__start(scene);

	return sample(sampler, &guest);
}

static const char *name_of(uint64_t word, const struct scene *scene)
{
	uint64_t base = word >= GUEST_KERNEL_BASE ? GUEST_KERNEL_BASE : scene__base(scene);
	const char *name = "?";

	if (word == PERF_CONTEXT_GUEST_KERNEL)
		return "KERNEL";
	if (word == PERF_CONTEXT_GUEST_USER)
		return "USER";
	if (word == PERF_CONTEXT_GUEST_NMI)
		return "NMI";
	for (const struct guest_symbol *symbol = guest_symbols; symbol->name; symbol++) {
		if (word >= base + GUEST_CODE + symbol->offset)
			name = symbol->name;
	}
	return name;
}

static void expect_with(struct perf_event_attr attr, struct scene scene, const char *wanted)
{
	struct chain chain = sample_scene(attr, scene);
	char text[TEXT_SIZE] = "", *end = text;

	for (size_t i = 0; i < chain.length; i++)
		end += sprintf(end, "%s%s", i ? " " : "", name_of(chain.word[i], &scene));
	if (strcmp(text, wanted) != 0)
		fail("the chain is '%s', not '%s'", text, wanted);
}

#define EXPECT(wanted, ...) expect_with(clock_attr(), (struct scene){ __VA_ARGS__ }, wanted)

static void guest_kernel(void)
{
	EXPECT("KERNEL " CALLS);
}

static void guest_user(void)
{
	EXPECT("USER " CALLS, .user = true);
}

static void guest_with_32_bits(void)
{
	EXPECT("KERNEL " CALLS, .paging = PAGING_NONE);
	EXPECT("KERNEL " CALLS, .paging = PAGING_32);
	EXPECT("USER " CALLS, .paging = PAGING_PAE, .user = true);
}

static void nmi_over_kernel(void)
{
	EXPECT("KERNEL NMI exc_nmi asm_exc_nmi KERNEL " CALLS, .injection = INJECT_NMI,
	       .stay = true);
}

static void nmi_over_user(void)
{
	EXPECT("KERNEL NMI exc_nmi asm_exc_nmi USER " CALLS, .user = true, .injection = INJECT_NMI,
	       .stay = true);
}

static void nmi_that_has_returned(void)
{
	EXPECT("KERNEL " CALLS, .injection = INJECT_NMI);
}

/* The host cannot know that it is an interrupt, but it can see where user code begins. */
static void interrupt_over_user(void)
{
	EXPECT("KERNEL handle_irq common_interrupt asm_common_interrupt USER " CALLS, .user = true,
	       .injection = INJECT_INTERRUPT, .stay = true);
}

static void excluded_parts(void)
{
	struct scene scene = { .user = true, .injection = INJECT_NMI, .stay = true };
	struct perf_event_attr attr = clock_attr();

	attr.exclude_callchain_user = 1;
	expect_with(attr, scene, "KERNEL NMI exc_nmi asm_exc_nmi");
	attr = clock_attr();
	attr.exclude_callchain_kernel = 1;
	expect_with(attr, scene, "");
}

static void no_frames_without_the_flag(void)
{
	struct perf_event_attr attr = clock_attr();
	struct chain chain;

	ask_for_markers(&attr, false);
	chain = sample_scene(attr, (struct scene){});
	check_eq(chain.length, 2);
	check_eq(chain.word[0], PERF_CONTEXT_KERNEL);
	check_eq(chain.word[1], PERF_CONTEXT_USER);
}

/* The guest idles with a frame in its kernel's pages that is its own caller. */
static struct chain sample_loop(bool user)
{
	struct scene scene = { .user = user, .frame_pointer = GUEST_KERNEL_BASE + GUEST_SCRATCH };
	struct sampler sampler = sampler__open(clock_attr(), 0, -1);
	struct guest guest = guest__start(scene);
	uint64_t *frame = guest.memory + GUEST_SCRATCH / sizeof(*frame);

	frame[0] = scene.frame_pointer;
	frame[1] = PERF_CONTEXT_KERNEL;
	return sample(sampler, &guest);
}

static void looping_frame_that_holds_a_marker(void)
{
	struct chain chain = sample_loop(false);

	check_eq(chain.length, 1 + MAX_FRAMES);
	check_eq(chain.word[1], chain.ip);
	check_eq(chain__count(&chain, is_marker), 1);
	check_eq(chain.word[MAX_FRAMES], PERF_CONTEXT_MAX - 1);
}

static void user_frames_stay_in_user_pages(void)
{
	check_eq(sample_loop(true).length, 2);
}

static void unreadable_frames(void)
{
	/* Not mapped, not canonical, and beyond the guest's memory. */
	EXPECT("KERNEL idle", .frame_pointer = 0x10000000);
	EXPECT("KERNEL idle", .frame_pointer = 1ULL << 60 | GUEST_USER_BASE);
	EXPECT("KERNEL idle", .frame_pointer = 0x10000000, .paging = PAGING_NONE);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(guest_kernel),
		TEST(guest_user),
		TEST(guest_with_32_bits),
		TEST(nmi_over_kernel),
		TEST(nmi_over_user),
		TEST(nmi_that_has_returned),
		TEST(interrupt_over_user),
		TEST(excluded_parts),
		TEST(no_frames_without_the_flag),
		TEST(looping_frame_that_holds_a_marker),
		TEST(user_frames_stay_in_user_pages),
		TEST(unreadable_frames),
	};

	return run_tests(tests, COUNT_OF(tests));
}
