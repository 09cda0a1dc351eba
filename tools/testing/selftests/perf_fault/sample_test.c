// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf samples of the fault tracepoints hold, and which events get them.
 */
#include <linux/bpf.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../perf_common/check.h"
#include "event.h"
#include "scenario.h"

#define FAULTS 16
#define WHERE (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN)

static const char *const tracepoints[] = { "page_fault_entry", "page_fault_exit",
					   "page_fault_time" };

static struct arena take_faults(const char *name)
{
	const struct scenario *scenario = scenario__find(name);
	struct arena arena = scenario__prepare(scenario, FAULTS);

	scenario__run(scenario, &arena);
	return arena;
}

static struct samples expect_samples(const struct event *event, const struct arena *arena,
				     size_t count)
{
	struct samples samples = event__samples(event, arena);

	check_eq(samples.count, count);
	return samples;
}

static void check_same_place(const struct sample *got, const struct sample *wanted)
{
	check_eq(got->mode, wanted->mode);
	check_eq(got->ip, wanted->ip);
	check_eq(got->raw.ip, wanted->ip);
	check_eq(got->addr, wanted->addr);
	check_eq(got->raw.address, wanted->addr);
	check_eq(got->chain[1], wanted->ip);
	check_eq(got->depth, wanted->depth);
	for (size_t i = 0; i < wanted->depth; i++)
		check_eq(got->chain[i], wanted->chain[i]);
}

/* Linux's page-faults event has the faulting registers, from before any fixup. */
static void check_place(const char *scenario, uint16_t mode, uint64_t marker)
{
	for (size_t t = 0; t < COUNT_OF(tracepoints); t++) {
		struct event ours = event__open(
			fault_attr(tracepoints[t], WHERE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW));
		struct event oracle = event__open(software_attr(PERF_COUNT_SW_PAGE_FAULTS, WHERE));
		struct arena arena = take_faults(scenario);
		struct samples got = expect_samples(&ours, &arena, FAULTS);
		struct samples wanted = expect_samples(&oracle, &arena, FAULTS);

		for (size_t i = 0; i < FAULTS; i++) {
			check_eq(got.at[i].mode, mode);
			check_eq(got.at[i].chain[0], marker);
			check(got.at[i].depth >= 4);
			check_same_place(&got.at[i], &wanted.at[i]);
		}
	}
}

static void user_fault_has_user_registers(void)
{
	check_place("first-touch", PERF_RECORD_MISC_USER, PERF_CONTEXT_USER);
}

static void kernel_fault_has_kernel_registers(void)
{
	require_root();
	check_place("kernel-read", PERF_RECORD_MISC_KERNEL, PERF_CONTEXT_KERNEL);
}

static void fixup_has_the_faulting_registers(void)
{
	require_root();
	check_place("kernel-efault", PERF_RECORD_MISC_KERNEL, PERF_CONTEXT_KERNEL);
}

static void exclude_bits_select_by_mode(void)
{
	require_root();
	for (size_t t = 0; t < COUNT_OF(tracepoints); t++) {
		struct perf_event_attr attr =
			fault_attr(tracepoints[t], PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD);
		struct event user_only, kernel_only;
		struct arena user, kernel;

		attr.exclude_kernel = 1;
		user_only = event__open(attr);
		attr.exclude_kernel = 0;
		attr.exclude_user = 1;
		kernel_only = event__open(attr);
		user = take_faults("first-touch");
		kernel = take_faults("kernel-read");

		expect_samples(&user_only, &user, FAULTS);
		expect_samples(&user_only, &kernel, 0);
		expect_samples(&kernel_only, &user, 0);
		expect_samples(&kernel_only, &kernel, FAULTS);
	}
}

static void weight_is_the_duration(void)
{
	uint64_t type = PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW;
	struct event plain = event__open(fault_attr("page_fault_exit", type | PERF_SAMPLE_WEIGHT));
	struct event split =
		event__open(fault_attr("page_fault_exit", type | PERF_SAMPLE_WEIGHT_STRUCT));
	struct event entry = event__open(fault_attr("page_fault_entry", type | PERF_SAMPLE_WEIGHT));
	struct arena arena = take_faults("first-touch");
	struct samples plains = expect_samples(&plain, &arena, FAULTS);
	struct samples splits = expect_samples(&split, &arena, FAULTS);
	struct samples entries = expect_samples(&entry, &arena, FAULTS);

	for (size_t i = 0; i < FAULTS; i++) {
		union perf_sample_weight weight = { .full = splits.at[i].weight };

		check(plains.at[i].weight > 0);
		check_eq(plains.at[i].weight, plains.at[i].raw.duration);
		check_eq(weight.var1_dw, plains.at[i].raw.duration);
		check_eq(entries.at[i].weight, 0);
	}
}

static void records_are_whole_and_padded_with_zeroes(void)
{
	struct perf_event_attr entry_attr = fault_attr("page_fault_entry", PERF_SAMPLE_RAW);
	struct perf_event_attr exit_attr = fault_attr("page_fault_exit", PERF_SAMPLE_RAW);
	struct event entry = event__open(entry_attr), ended = event__open(exit_attr);
	struct arena arena = take_faults("userfault");
	const struct sample *first = expect_samples(&entry, &arena, FAULTS).at;
	const struct sample *last = expect_samples(&ended, &arena, FAULTS).at;

	check_eq(first->raw_size, sizeof(struct perf_fault_entry_record) + 4);
	check_eq(first->raw.common.type, entry_attr.config);
	check_eq(first->raw.retries, 0);
	check_eq(first->raw.duration, 0);
	check_eq(last->raw_size, sizeof(struct perf_fault_exit_record) + 4);
	check_eq(last->raw_padding, 0);
	check_eq(last->raw.common.type, exit_attr.config);
	check_eq(last->raw.common.pid, gettid());
}

static void nothing(void)
{
}

static void instruction_fetch_is_exec(void)
{
	struct event ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	int copy = must(memfd_create("code", 0));
	struct arena code = { .count = 1 };
	const struct sample *sample;

	must(write(copy, nothing, 128));
	arena__map_file(&code, copy, MAP_PRIVATE);
	must(mprotect(code.base, code.stride, PROT_READ | PROT_EXEC));
	((void (*)(void))code.base)();

	sample = expect_samples(&ended, &code, 1).at;
	check_eq(sample->raw.access, PERF_FAULT_ACCESS_USER | PERF_FAULT_ACCESS_EXEC);
	check_eq(sample->raw.address, sample->raw.ip);
}

/* As a profiler does it: per CPU, inherited, with different samples from one tracepoint. */
static void inherited_events_keep_their_own_samples(void)
{
	uint64_t type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_WEIGHT;
	struct perf_event_attr attrs[] = {
		fault_attr("page_fault_exit", type | PERF_SAMPLE_RAW),
		fault_attr("page_fault_exit", type | PERF_SAMPLE_CALLCHAIN),
		fault_attr("page_fault_entry", 0),
		fault_attr("page_fault_exit", 0),
	};
	const struct scenario *scenario = scenario__find("first-touch");
	struct event events[COUNT_OF(attrs)];
	struct samples raws, chains;
	struct arena arena;
	pid_t child;

	drop_privilege();
	arena = scenario__prepare(scenario, FAULTS);
	for (size_t i = 0; i < COUNT_OF(attrs); i++) {
		char filter[128];

		attrs[i].inherit = attrs[i].exclude_kernel = attrs[i].exclude_callchain_kernel = 1;
		snprintf(filter, sizeof(filter), "address >= %p && address < %p", arena.base,
			 arena__at(&arena, FAULTS));
		events[i] = event__open_filtered(attrs[i], 0, sched_getcpu(), filter);
	}
	child = must(fork());
	if (!child) {
		scenario__run(scenario, &arena);
		_exit(0);
	}
	must(waitpid(child, NULL, 0));

	raws = expect_samples(&events[0], &arena, FAULTS);
	chains = expect_samples(&events[1], &arena, FAULTS);
	check_eq(event__count(&events[2]), FAULTS);
	check_eq(event__count(&events[3]), FAULTS);
	for (size_t i = 0; i < FAULTS; i++) {
		check_eq(raws.at[i].id, event__id(&events[0]));
		check_eq(chains.at[i].id, event__id(&events[1]));
		check_eq(chains.at[i].tid, child);
		check_eq(chains.at[i].addr, (uintptr_t)arena__at(&arena, i));
		check_eq(raws.at[i].addr, chains.at[i].addr);
		check_eq(raws.at[i].weight, raws.at[i].raw.duration);
		check_eq(chains.at[i].weight, raws.at[i].raw.duration);
		check_eq(chains.at[i].chain[1], raws.at[i].raw.ip);
	}
}

/* A frame pointer into unmapped memory makes the sampler itself fault. */
static void sampler_survives_its_own_fault(void)
{
	struct event ended = event__open(fault_attr("page_fault_exit", WHERE));
	struct arena arena = { .count = 1 };

	arena__map(&arena, MAP_PRIVATE);
#if defined(__x86_64__)
	asm volatile("xchg %%rbp, %%rdx; movb $1, (%%rax); xchg %%rbp, %%rdx"
		     :
		     : "a"(arena.base), "d"(arena.base - 64)
		     : "memory");
#elif defined(__aarch64__)
	asm volatile("mov x9, x29; mov x29, %1; strb wzr, [%0]; mov x29, x9"
		     :
		     : "r"(arena.base), "r"(arena.base - 64)
		     : "x9", "memory");
#elif defined(__powerpc64__)
	asm volatile("mr 11, 1; mr 1, %1; stb 11, 0(%0); mr 1, 11"
		     :
		     : "b"(arena.base), "r"(arena.base - 64)
		     : "r11", "memory");
#else
	skip("is not written for this architecture");
#endif
	check_eq(expect_samples(&ended, &arena, 1).at->depth, 2);
}

/* The program passes a record if its cause is not 0, which is "refused". */
static void bpf_program_can_veto(void)
{
	struct bpf_insn program[] = {
		{ .code = BPF_LDX | BPF_MEM | BPF_W,
		  .dst_reg = BPF_REG_0,
		  .src_reg = BPF_REG_1,
		  .off = offsetof(struct perf_fault_exit_record, cause) },
		{ .code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_0, .off = 1 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct event ended = event__open(fault_attr("page_fault_exit", PERF_SAMPLE_RAW));
	struct arena passed, vetoed;
	union bpf_attr attr;
	int fd;

	require_root();
	if (access("/proc/sys/kernel/unprivileged_bpf_disabled", F_OK))
		skip("needs CONFIG_BPF_SYSCALL");
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = COUNT_OF(program);
	attr.license = (uintptr_t) "GPL";
	fd = must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));
	must(ioctl(ended.fd, PERF_EVENT_IOC_SET_BPF, fd));

	passed = take_faults("first-touch");
	vetoed = take_faults("refused");
	check_eq(expect_samples(&ended, &passed, FAULTS).at->raw.common.pid, gettid());
	expect_samples(&ended, &vetoed, 0);
}

/* They describe the handler, which is kernel code, and know no address or exclude_user. */
static void x86_exits_sample_like_x86_entries(void)
{
#ifdef __x86_64__
	static const char *const names[] = { "page_fault_user", "page_fault_user_exit" };

	require_root();
	for (size_t t = 0; t < COUNT_OF(names); t++) {
		struct perf_event_attr attr =
			tracefs_attr(names[t], PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW);
		const struct sample *sample;
		struct arena arena;
		struct event event;

		attr.exclude_user = 1;
		event = event__open(attr);
		arena = take_faults("first-touch");
		sample = expect_samples(&event, &arena, FAULTS).at;
		check_eq(sample->mode, PERF_RECORD_MISC_KERNEL);
		check_eq(sample->addr, 0);
	}
#else
	skip("is for x86 only");
#endif
}

int main(void)
{
	static const struct test tests[] = {
		TEST(user_fault_has_user_registers),
		TEST(kernel_fault_has_kernel_registers),
		TEST(fixup_has_the_faulting_registers),
		TEST(exclude_bits_select_by_mode),
		TEST(weight_is_the_duration),
		TEST(records_are_whole_and_padded_with_zeroes),
		TEST(instruction_fetch_is_exec),
		TEST(inherited_events_keep_their_own_samples),
		TEST(sampler_survives_its_own_fault),
		TEST(bpf_program_can_veto),
		TEST(x86_exits_sample_like_x86_entries),
	};

	return run_tests(tests, COUNT_OF(tests));
}
