// SPDX-License-Identifier: GPL-2.0-only
/*
 * KUnit tests for the page-fault tracepoints. Most play the architecture's and
 * the memory manager's parts, to reach what user space cannot arrange.
 */
#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/perf_fault.h>
#include <linux/ptrace.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <trace/events/page_fault.h>

#define TEST_ADDRESS 0x12345000UL
#define TEST_IP 0x6789a0UL

/* The test task's last page_fault_exit. */
struct exits {
	struct task_struct *task;
	unsigned int count;
	struct perf_fault fault;
	unsigned long regs_ip;
};

static void record_exit(void *data, const struct perf_fault *fault, struct pt_regs *regs)
{
	struct exits *exits = data;

	if (current != exits->task || !in_task())
		return;
	exits->count++;
	exits->fault = *fault;
	exits->regs_ip = instruction_pointer(regs);
}

/* Zeroed registers are in kernel mode on some architectures, user mode on others. */
static void begin_in_mode(struct perf_fault *fault, struct pt_regs *regs, bool user)
{
	memset(regs, 0, sizeof(*regs));
	instruction_pointer_set(regs, TEST_IP);
	perf_fault_begin(fault, regs, TEST_ADDRESS, 0);
	fault->access = user ? PERF_FAULT_ACCESS_USER : 0;
}

static void test_first_cause_wins(struct kunit *test)
{
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;

	for (int a = PERF_FAULT_CAUSE_USERFAULT; a <= PERF_FAULT_CAUSE_OTHER; a++) {
		for (int b = PERF_FAULT_CAUSE_USERFAULT; b <= PERF_FAULT_CAUSE_OTHER; b++) {
			begin_in_mode(&fault, &regs, true);
			perf_fault_note(a);
			perf_fault_note_attempt(&regs, VM_FAULT_RETRY);
			perf_fault_note(b);
			perf_fault_note_resolved(false);
			perf_fault_end(&fault, &regs);

			KUNIT_EXPECT_EQ(test, exits->fault.cause, min(a, b));
			KUNIT_EXPECT_EQ(test, exits->fault.result, PERF_FAULT_RESULT_MINOR);
			KUNIT_EXPECT_EQ(test, exits->fault.retries, 1);
		}
	}
}

struct ending {
	const char *name;
	bool user;
	vm_fault_t ret;
	enum perf_fault_cause cause;
	enum perf_fault_result result;
};

#define ENDING(in_user, last_ret, its_cause, its_result)                                         \
	{                                                                                        \
		.name = #last_ret ", user " #in_user, .user = (in_user), .ret = (last_ret),      \
		.cause = PERF_FAULT_CAUSE_##its_cause, .result = PERF_FAULT_RESULT_##its_result, \
	}

/* A first touch whose last attempt does not resolve it. */
static const struct ending endings[] = {
	ENDING(true, VM_FAULT_SIGSEGV, REFUSED, SIGSEGV),
	ENDING(true, VM_FAULT_SIGBUS, REFUSED, SIGBUS),
	ENDING(true, VM_FAULT_HWPOISON, REFUSED, SIGBUS),
	ENDING(true, VM_FAULT_HWPOISON_LARGE, REFUSED, SIGBUS),
	ENDING(true, VM_FAULT_OOM, FIRST_TOUCH, OOM),
	ENDING(true, VM_FAULT_RETRY, FIRST_TOUCH, INTERRUPTED),
	ENDING(true, VM_FAULT_RETRY | VM_FAULT_MAJOR, FILE_READ, INTERRUPTED),
	ENDING(false, VM_FAULT_SIGSEGV, REFUSED, FIXUP),
	ENDING(false, VM_FAULT_SIGBUS, REFUSED, FIXUP),
	ENDING(false, VM_FAULT_OOM, REFUSED, FIXUP),
	ENDING(false, VM_FAULT_RETRY, FIRST_TOUCH, INTERRUPTED),
};

KUNIT_ARRAY_PARAM_DESC(ending, endings, name);

static void test_unresolved(struct kunit *test)
{
	const struct ending *ending = test->param_value;
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;

	begin_in_mode(&fault, &regs, ending->user);
	perf_fault_note(PERF_FAULT_CAUSE_FIRST_TOUCH);
	perf_fault_note_attempt(&regs, ending->ret);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_EQ(test, exits->fault.cause, ending->cause);
	KUNIT_EXPECT_EQ(test, exits->fault.result, ending->result);
}

static void test_notes_outside_a_fault_are_dropped(struct kunit *test)
{
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;

	/* As an untraced fault, or get_user_pages(), leaves them. */
	perf_fault_note(PERF_FAULT_CAUSE_SWAP_IN);
	perf_fault_note_attempt(&regs, VM_FAULT_RETRY);

	begin_in_mode(&fault, &regs, true);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_EQ(test, exits->fault.cause, PERF_FAULT_CAUSE_OTHER);
	KUNIT_EXPECT_EQ(test, exits->fault.result, PERF_FAULT_RESULT_OTHER);
	KUNIT_EXPECT_EQ(test, exits->fault.retries, 0);
}

static void test_duration_includes_sleep(struct kunit *test)
{
	struct exits *exits = test->priv;
	u64 start = ktime_get_ns();
	struct perf_fault fault;
	struct pt_regs regs;

	begin_in_mode(&fault, &regs, true);
	usleep_range(2000, 2500);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_GE(test, exits->fault.duration, 2 * NSEC_PER_MSEC);
	KUNIT_EXPECT_LE(test, exits->fault.duration, ktime_get_ns() - start);
}

/* Take a real fault, which an exception table entry fixes up. */
static void *fault_on_guard_page(struct kunit *test)
{
	char *page = vmalloc(PAGE_SIZE);
	char *guard;
	char byte;

	KUNIT_ASSERT_NOT_NULL(test, page);
	guard = page + PAGE_SIZE;
	KUNIT_EXPECT_EQ(test, copy_from_kernel_nofault(&byte, guard, 1), -EFAULT);
	vfree(page);
	return guard;
}

static void test_fixup_points_at_the_access(struct kunit *test)
{
	struct exits *exits = test->priv;
	void *address = fault_on_guard_page(test);

	KUNIT_ASSERT_EQ(test, exits->count, 1);
	KUNIT_EXPECT_EQ(test, exits->fault.address, (unsigned long)address);
	KUNIT_EXPECT_EQ(test, exits->fault.access, 0);
	KUNIT_EXPECT_EQ(test, exits->fault.cause, PERF_FAULT_CAUSE_REFUSED);
	KUNIT_EXPECT_EQ(test, exits->fault.result, PERF_FAULT_RESULT_FIXUP);
	KUNIT_EXPECT_EQ(test, exits->regs_ip, exits->fault.ip);
}

static void test_rewinding_spares_the_real_regs(struct kunit *test)
{
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;

	begin_in_mode(&fault, &regs, false);
	instruction_pointer_set(&regs, TEST_IP + 64);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_EQ(test, exits->regs_ip, TEST_IP);
	KUNIT_EXPECT_EQ(test, instruction_pointer(&regs), TEST_IP + 64);
}

static void test_nested_fault_keeps_outer_notes(struct kunit *test)
{
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;

	begin_in_mode(&fault, &regs, true);
	perf_fault_note(PERF_FAULT_CAUSE_NUMA);
	perf_fault_note_attempt(&regs, VM_FAULT_RETRY);
	perf_fault_note_resolved(true);
	fault_on_guard_page(test);
	KUNIT_EXPECT_EQ(test, exits->fault.retries, 0);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_EQ(test, exits->count, 2);
	KUNIT_EXPECT_EQ(test, exits->fault.address, TEST_ADDRESS);
	KUNIT_EXPECT_EQ(test, exits->fault.cause, PERF_FAULT_CAUSE_NUMA);
	KUNIT_EXPECT_EQ(test, exits->fault.result, PERF_FAULT_RESULT_MAJOR);
	KUNIT_EXPECT_EQ(test, exits->fault.retries, 1);
}

static void test_a_gap_in_tracing_gives_no_exit(struct kunit *test)
{
	struct exits *exits = test->priv;
	struct perf_fault fault;
	struct pt_regs regs;
	bool others_trace;

	begin_in_mode(&fault, &regs, true);
	usleep_range(100, 200);
	unregister_trace_page_fault_exit(record_exit, exits);
	others_trace = perf_fault_tracing();
	perf_fault_note(PERF_FAULT_CAUSE_SWAP_IN);
	KUNIT_EXPECT_EQ(test, register_trace_page_fault_exit(record_exit, exits), 0);
	perf_fault_end(&fault, &regs);

	KUNIT_EXPECT_EQ(test, exits->count, others_trace);
	KUNIT_EXPECT_NULL(test, current->perf_fault);
}

static void stop_recording(void *exits)
{
	unregister_trace_page_fault_exit(record_exit, exits);
	tracepoint_synchronize_unregister();
}

static int start_recording(struct kunit *test)
{
	struct exits *exits = kunit_kzalloc(test, sizeof(*exits), GFP_KERNEL);
	int err;

	if (!exits)
		return -ENOMEM;
	exits->task = current;
	test->priv = exits;

	err = register_trace_page_fault_exit(record_exit, exits);
	return err ?: kunit_add_action_or_reset(test, stop_recording, exits);
}

static struct kunit_case perf_fault_cases[] = {
	KUNIT_CASE(test_first_cause_wins),
	KUNIT_CASE_PARAM(test_unresolved, ending_gen_params),
	KUNIT_CASE(test_notes_outside_a_fault_are_dropped),
	KUNIT_CASE(test_duration_includes_sleep),
	KUNIT_CASE(test_fixup_points_at_the_access),
	KUNIT_CASE(test_rewinding_spares_the_real_regs),
	KUNIT_CASE(test_nested_fault_keeps_outer_notes),
	KUNIT_CASE(test_a_gap_in_tracing_gives_no_exit),
	{},
};

static struct kunit_suite perf_fault_suite = {
	.name = "perf_fault",
	.init = start_recording,
	.test_cases = perf_fault_cases,
};

kunit_test_suite(perf_fault_suite);
