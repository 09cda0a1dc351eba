// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "aggregate/ranges.h"
#include "arch/arch.h"
#include "story.h"
#include "unit.h"

#define USER PERF_RECORD_MISC_USER
#define KERNEL PERF_RECORD_MISC_KERNEL
#define CODE (PROT_READ | PROT_EXEC)
#define TEXT_START 0xffffffff81000000ULL
#define MODULE_START 0xffffffffc0000000ULL

static void begin(struct story *story)
{
	story__init(story);
	story__event(story, "cycles",
		     (struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN });
	story__thread(story, 10, 10);
	story__comm(story, "shell", false);
	story__map(story, USER, "/absent/shell", 0x1000, 0x1000, CODE);
}

static void sample_at(struct story *story, s32 pid, s32 tid, u64 ip)
{
	story__thread(story, pid, tid);
	story__sample(story, ip >= TEXT_START ? KERNEL : USER, (struct sample){ .ip = ip });
}

#define sample_chain(story, cpumode, ...)                                   \
	story__sample(                                                      \
		story, cpumode,                                             \
		(struct sample){ .callchain = (const u64[]){ __VA_ARGS__ }, \
				 .callchain_length = sizeof((const u64[]){ __VA_ARGS__ }) / 8 })

static void print_frame(struct out *out, const struct story *story, u32 number)
{
	struct frame frame = resolver__frame(story->resolver, number);

	out__format(out, " %s+%llx%s", frame.binary ? binary__name(frame.binary) : "?",
		    frame__listed_offset(&frame), frame.is_return ? "r" : "");
}

/* A line for each sample: the comm, and then the chain or else the IP. It ends the story. */
static void expect(struct story *story, const char *lines)
{
	struct out out __cleanup(out__exit) = OUT_MEMORY;

	story__open(story);
	for (const struct item *item; (item = story__next_sample(story));) {
		u32 stack = resolver__sample_stack(story->resolver, item);

		out__string(&out, item->thread->comm);
		if (stack == STACK_EMPTY)
			print_frame(&out, story, resolver__sample_frame(story->resolver, item));
		for (; stack != STACK_EMPTY;
		     stack = resolver__stack(story->resolver, stack).callers)
			print_frame(&out, story, resolver__stack(story->resolver, stack).frame);
		out__char(&out, '\n');
	}
	ck_assert_str_eq(out__terminate(&out), lines);
	story__exit(story);
}

START_TEST(a_process_gets_a_copy_and_a_thread_shares)
{
	struct story story;

	begin(&story);
	story__fork(&story, 20, 20, 0);
	story__fork(&story, 10, 11, 0);
	sample_at(&story, 10, 11, 0x1010);
	story__comm(&story, "worker", false);
	story__map(&story, USER, "/absent/plugin", 0x1000, 0x100, CODE);
	sample_at(&story, 10, 11, 0x1010);
	sample_at(&story, 10, 10, 0x1010);
	sample_at(&story, 10, 10, 0x1110);
	sample_at(&story, 20, 20, 0x1010);
	sample_at(&story, 10, 12, 0x1010);
	sample_at(&story, 0, 0, 0x1010);
	expect(&story, "shell shell+10\nworker plugin+10\nshell plugin+10\nshell shell+110\n"
		       "shell shell+10\n:12 plugin+10\nswapper ?+1010\n");
}

START_TEST(exec_starts_afresh_once_it_has_returned)
{
	struct story story;

	begin(&story);
	story__comm(&story, "tool", true);
	story__map(&story, USER, "/absent/tool", 0x5000, 0x1000, CODE);
	sample_chain(&story, KERNEL, PERF_CONTEXT_USER, 0x1020, 0x1030);
	sample_at(&story, 10, 10, 0x5010);
	sample_at(&story, 10, 10, 0x1020);
	expect(&story, "tool shell+20 shell+30r\ntool tool+10\ntool ?+1020\n");
}

START_TEST(a_reused_id_keeps_nothing)
{
	struct story story;

	begin(&story);
	story__fork(&story, 10, 11, 0);
	story__end_thread(&story);
	sample_at(&story, 10, 10, 0x1010);
	story__thread(&story, 30, 30);
	story__comm(&story, "init", false);
	story__fork(&story, 10, 10, 0);
	sample_at(&story, 10, 10, 0x1010);
	sample_at(&story, 40, 11, 0x1010); /* its FORK was lost */
	expect(&story, "shell shell+10\ninit ?+1010\n:11 ?+1010\n");
}

START_TEST(a_made_up_fork_inherits_no_mappings)
{
	struct story story;

	begin(&story);
	story__fork(&story, 20, 20, PERF_RECORD_MISC_FORK_EXEC);
	sample_at(&story, 20, 20, 0x1010);
	expect(&story, "shell ?+1010\n");
}

START_TEST(data_mappings_are_kept_but_hold_no_code)
{
	struct story story;

	begin(&story);
	sample_at(&story, 10, 10, 0x1810);
	story__map(&story, USER, "//anon", 0x1800, 0x4000, PROT_READ | PROT_WRITE);
	sample_at(&story, 10, 10, 0x1810);
	expect(&story, "shell shell+810\nshell ?+1810\n");
}

START_TEST(kernel_mappings_of_old_and_restricted_recorders)
{
	struct story story;

	begin(&story);
	story__thread(&story, -1, 0);
	story__map(&story, KERNEL, "[kernel.kallsyms]_text", 0, 0, CODE);
	story__map(&story, KERNEL, "/absent/hidden.ko", 0, U64_MAX, CODE);
	story__map(&story, KERNEL, "/absent/last.ko", MODULE_START, U64_MAX, CODE);
	sample_at(&story, 10, 10, TEXT_START);
	sample_at(&story, 10, 10, MODULE_START + 0x44);
	expect(&story, "shell [kernel.kallsyms]+ffffffff81000000\nshell [last]+44\n");
}

START_TEST(markers_set_the_mode_and_start_a_context)
{
	struct story story;

	begin(&story);
	story__map(&story, KERNEL, "/absent/m.ko", MODULE_START, 0x1000, CODE);
	sample_chain(&story, KERNEL, PERF_CONTEXT_KERNEL, 0x8765432112345002, MODULE_START + 1,
		     MODULE_START + 2, PERF_CONTEXT_KERNEL, MODULE_START + 3, PERF_CONTEXT_USER,
		     0x1004, 0x1005);
	sample_chain(&story, USER, PERF_CONTEXT_USER, 0x1004, U64_MAX, 0x1005);
	sample_chain(&story, USER, PERF_CONTEXT_GUEST_USER, 0x1004);
	expect(&story, "shell [m]+1 [m]+2r [m]+3 shell+4 shell+5r\nshell shell+4\nshell ?+1004\n");
}

START_TEST(max_stack_keeps_the_innermost_frames)
{
	struct story story;

	begin(&story);
	story.options.max_stack = 2;
	sample_chain(&story, USER, PERF_CONTEXT_USER, 0x1001, 0x1002, 0x1003);
	expect(&story, "shell shell+1 shell+2r\n");
}

/* Chains over a few frames, numbered in base 4, so that equal ones can be told without interning. */
START_TEST(equal_chains_and_no_others_are_one_stack)
{
	u32 stacks[1 << 14] = {}, numbers[8000];
	struct table owners;
	struct story story;
	u64 seed = 7;

	begin(&story);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		u64 ips[8], count = 0;

		numbers[i] = 1 + unit__random(&seed) % (ARRAY_SIZE(stacks) - 1);
		for (u32 rest = numbers[i]; rest; rest /= 4)
			ips[count++] = 0x1000 + rest % 4;
		story__sample(&story, USER,
			      (struct sample){ .callchain = ips, .callchain_length = count });
	}
	story__open(&story);
	table__init(&owners, sizeof(u64), sizeof(u32));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		u64 stack = resolver__sample_stack(story.resolver, story__next_sample(&story));
		u32 *owner = table__get(&owners, &stack, NULL);

		if ((*owner && *owner != numbers[i]) ||
		    (stacks[numbers[i]] && stacks[numbers[i]] != stack))
			ck_abort_msg("chain %u got stack %llu", numbers[i], stack);
		*owner = numbers[i];
		stacks[numbers[i]] = stack;
	}
	table__exit(&owners);
	story__exit(&story);
}

START_TEST(truncated_chains_are_counted_by_cause)
{
	const struct arch *arch = arch__find("x86_64");
	const u64 mask = 1ULL << arch->sp_register | 1ULL << arch->ip_register;
	const u64 registers[] = { 0x7000, 0x1010 }, stack[8] = {};
	struct story story;

	begin(&story);
	story__event(&story, "copied",
		     (struct perf_event_attr){
			     .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
					    PERF_SAMPLE_STACK_USER,
			     .sample_regs_user = mask,
			     .sample_stack_user = sizeof(stack),
			     .sample_max_stack = 2,
		     });
	sample_chain(&story, USER, PERF_CONTEXT_USER, 0x1001, 0xbad);
	sample_chain(&story, USER, PERF_CONTEXT_USER, 0x1001, 0x1002);
	story__sample(
		&story, USER,
		(struct sample){ .user_registers = { PERF_SAMPLE_REGS_ABI_64, mask, registers },
				 .user_stack = (const u8 *)stack,
				 .user_stack_size = sizeof(stack) });
	story__open(&story);
	for (int i = 0; i < 3; i++) {
		const struct item *item = story__next_sample(&story);

		ck_assert_int_eq(resolver__sample_chain(story.resolver, item).truncated, i == 2);
	}
	resolver__note_truncation(story.resolver);
	ck_assert(strstr(story__notes(&story),
			 "1 of 3 stacks (33.3%) are truncated: a frame's binary"));
	ck_assert(strstr(story__notes(&story), "1 of 3 stacks (33.3%) are truncated: they reach"));
	story__exit(&story);
}

/* The recording runs from 1,000 ns to 2,000 ns. Its two ends are open. No ranges means an error. */
static const struct {
	const char *text;
	struct range ranges[2];
} times[] = {
	{ "1.5,2.000000001", { { 1500000000, 2000000001 } } },
	{ " ,3\r\n", { { 0, 3000000000 } } },
	{ "3,", { { 3000000000, U64_MAX } } },
	{ "1,2 3, 4", { { 1000000000, 2000000000 }, { 3000000000, 4000000000 } } },
	{ "10%", { { 0, 1099 } } },
	{ "10%/2,10%/10", { { 1100, 1199 }, { 1900, U64_MAX } } },
	{ "0%-12.5%, 30%-40%", { { 0, 1124 }, { 1300, 1399 } } },
	{ "", {} },
	{ "1", {} },
	{ "2,1", {} },
	{ "1,2,3", {} },
	{ "a,b", {} },
	{ "10%/0", {} },
	{ "10%/11", {} },
	{ "0%", {} },
	{ "50%-101%", {} },
	{ "40%-30%", {} },
	{ "10%-20", {} },
};

START_TEST(time_ranges_in_all_forms)
{
	const struct recording recording = { .first_sample_time = 1000, .last_sample_time = 2000 };
	size_t count = !!times[_i].ranges[0].last + !!times[_i].ranges[1].last;
	struct ranges ranges = {};
	struct error err;

	ck_assert_int_eq(ranges__parse_times(&ranges, times[_i].text, &recording, &err),
			 count ? 0 : -1);
	if (count) {
		ck_assert_uint_eq(ranges.list.count, count);
		ck_assert_mem_eq(ranges.list.items, times[_i].ranges, count * sizeof(struct range));
	}
	vec__exit(&ranges.list);
}

void unit__add_tests(TCase *tests)
{
	tcase_add_test(tests, a_process_gets_a_copy_and_a_thread_shares);
	tcase_add_test(tests, exec_starts_afresh_once_it_has_returned);
	tcase_add_test(tests, a_reused_id_keeps_nothing);
	tcase_add_test(tests, a_made_up_fork_inherits_no_mappings);
	tcase_add_test(tests, data_mappings_are_kept_but_hold_no_code);
	tcase_add_test(tests, kernel_mappings_of_old_and_restricted_recorders);
	tcase_add_test(tests, markers_set_the_mode_and_start_a_context);
	tcase_add_test(tests, max_stack_keeps_the_innermost_frames);
	tcase_add_test(tests, equal_chains_and_no_others_are_one_stack);
	tcase_add_test(tests, truncated_chains_are_counted_by_cause);
	tcase_add_loop_test(tests, time_ranges_in_all_forms, 0, ARRAY_SIZE(times));
}
