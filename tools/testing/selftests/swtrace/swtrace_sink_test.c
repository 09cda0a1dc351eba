// SPDX-License-Identifier: GPL-2.0-only
/* What is recorded, where it goes, and who may ask for it. */

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace.h"

#define CODE ADDRESS(hundred_calls)
#define NOBODY 65534

static bool in_kernel(__u64 address)
{
	return address >> 63;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Library code, with indirect calls, jump tables, string operations and a system call. */
static void varied_work(void)
{
	int numbers[12];
	char text[64];

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		numbers[i] = i * 7 % 13;
	qsort(numbers, COUNT_OF(numbers), sizeof(*numbers), compare);
	snprintf(text, sizeof(text), "%d %s %x", numbers[5], "text", numbers[3]);
	check_eq(strtol(text, NULL, 10), 5);
	fill_bytes(text, sizeof(text));
	syscall_flags();
	reloaded_flags();
	add_one(0);
}

static __u64 ip_of(pid_t child)
{
	struct user_regs_struct regs;

	must(ptrace(PTRACE_GETREGS, child, 0, &regs));
	return regs.rip;
}

static __u64 step(pid_t child)
{
	must(ptrace(PTRACE_SINGLESTEP, child, 0, 0));
	must(waitpid(child, NULL, 0));
	return ip_of(child);
}

/* From the opcode map alone, with none of the kernel's decoder. Children have our code. */
static bool is_taken_branch(__u64 from, __u64 to)
{
	const unsigned char *op = (const unsigned char *)from;

	while ((*op & 0xf0) == 0x40 || (*op && strchr("\x2e\x3e\x66\x67\xf2\xf3", *op)))
		op++;
	if ((*op & 0xf0) == 0x70 || (*op & 0xfc) == 0xe0)
		return to != ADDRESS(op + 2);
	if (op[0] == 0x0f && (op[1] & 0xf0) == 0x80)
		return to != ADDRESS(op + 6);
	if (*op == 0xff)
		return (op[1] & 0x38) == 0x10 || (op[1] & 0x38) == 0x20;
	return *op == 0xe8 || *op == 0xe9 || *op == 0xeb || *op == 0xc3 || *op == 0xc2;
}

static void equals_a_ptrace_stepper(void)
{
	pid_t traced, stepped;
	struct trace *trace;
	size_t count = 0;
	__u64 from, to;

	/* Waking a task on another CPU for each step is slow in an emulator. */
	move_to_cpu(0);
	traced = fork_stopped(varied_work);
	stepped = fork_stopped(varied_work);
	trace = trace_open((struct trace_options){ .pid = traced });
	check_eq(trace_filter(trace, "start %p stop %p", varied_work, add_one), 0);
	trace_enable(trace);
	finish_child(traced);
	trace_read(trace);

	must(ptrace(PTRACE_SEIZE, stepped, 0, PTRACE_O_EXITKILL));
	must(waitpid(stepped, NULL, 0));
	while (step(stepped) != ADDRESS(varied_work))
		;
	for (from = ADDRESS(varied_work); from != ADDRESS(add_one); from = to) {
		to = step(stepped);
		if (!is_taken_branch(from, to))
			continue;
		check(count < trace->count);
		check_eq(trace->branches[count].from, from);
		check_eq(trace->branches[count++].to, to);
	}
	check_eq(trace->count, count);
	check(count > 200);
	printf("# %zu branches agree\n", count);
}

static void make_a_syscall(void)
{
	syscall_flags();
}

static void check_crossings(const char *sink)
{
	struct trace *trace = trace_open((struct trace_options){ .sink = sink, .kernel = true });
	size_t syscalls = 0;

	trace_run(trace, make_a_syscall);
	for (size_t i = 0; i + 1 < trace->count; i++) {
		const struct branch *branch = &trace->branches[i];

		if (!trace->aux)
			check_eq(branch->cpumode, in_kernel(branch->from) ?
							  PERF_RECORD_MISC_KERNEL :
							  PERF_RECORD_MISC_USER);
		check_eq(in_kernel(branch->to), in_kernel(branch[1].from));
		syscalls += branch->from == ADDRESS(syscall_flags_syscall) &&
			    in_kernel(branch->to) && branch[1].to == branch->from + 2;
	}
	check_eq(syscalls, 1);
	trace_close(trace);
}

static void kernel_entries_and_returns(void)
{
	check_crossings("aux");
	check_crossings("samples");
}

static void jump_to_vsyscall(void)
{
	((long (*)(void *))0xffffffffff600400)(NULL);
}

static void exit_quietly(int signal)
{
	(void)signal;
	_exit(0);
}

/* Even one that the task itself comes up with. */
static void no_kernel_address_when_excluded(void)
{
	struct trace *trace;
	pid_t child;

	signal(SIGSEGV, exit_quietly);
	child = fork_stopped(jump_to_vsyscall);
	trace = trace_open((struct trace_options){ .pid = child });
	trace_enable(trace);
	finish_child(child);
	trace_read(trace);
	check(trace->count);
	for (size_t i = 0; i < trace->count; i++)
		check(!in_kernel(trace->branches[i].from | trace->branches[i].to));
}

static void records_wrap_around_the_area(void)
{
	struct trace *trace = trace_open((struct trace_options){ .pages = 1 });

	trace_filter_calls(trace);
	for (int i = 0; i < 4; i++) {
		trace_run(trace, hundred_calls);
		check_calls(trace, CODE, 1);
	}
	check_eq(trace->truncations, 0);
}

static void call_thrice(void)
{
	for (int i = 0; i < 3; i++)
		hundred_calls();
}

static void full_area_is_truncation(void)
{
	struct trace *trace = trace_open((struct trace_options){ .pages = 1 });

	trace_filter_calls(trace);
	trace_run(trace, call_thrice);
	check_eq(trace->truncations, 1);
	check_eq(trace->count, 4096 / 24);

	trace_run(trace, hundred_calls);
	check_eq(trace->branches[0].from, 0);
	check_eq(trace->count, 1 + CALLS + 1);
}

static void full_ring_counts_each_loss(void)
{
	struct trace *trace = trace_open((struct trace_options){ .sink = "samples", .pages = 1 });
	size_t kept;

	trace_filter_calls(trace);
	trace_run(trace, call_thrice);
	kept = trace->count;
	trace_run(trace, hundred_calls);
	check_calls(trace, CODE, 1);
	check(trace->lost);
	check_eq(kept + trace->lost, 3 * (CALLS + 1));
}

static void read_only_area_is_overwritten(void)
{
	struct trace *trace = trace_open((struct trace_options){ .pages = 1 });
	__u64 last = 3 * (CALLS + 1) - 1;

	must(munmap(trace->aux, 4096));
	trace->aux = (char *)must(mmap(NULL, 4096, PROT_READ, MAP_SHARED, trace->fd, 2 * 4096));
	trace_filter_calls(trace);
	trace_run(trace, call_thrice);
	check_eq(trace->truncations, 0);
	check_eq(trace->control->aux_head, (last + 1) * 24);
	check_eq(*(__u64 *)(trace->aux + last * 24 % 4096), CODE + CALLS * CALL_SIZE);
}

static int refusal(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return open_event(&attr, pid, cpu) < 0 ? errno : 0;
}

static void bad_events_are_refused(void)
{
	const struct perf_event_attr good = trace_attr(&(struct trace_options){});
	struct perf_event_attr attr = good;

	attr.config2 = 1000;
	check_eq(refusal(attr, 0, -1), EINVAL);
	attr = good;
	attr.config = 1;
	check_eq(refusal(attr, 0, -1), EINVAL);
	attr = good;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	check_eq(refusal(attr, 0, -1), EOPNOTSUPP);
	check_eq(refusal(good, -1, 0), EINVAL);
	check_eq(refusal(good, 0, -1), 0);
	check_eq(refusal(good, 0, -1), EBUSY);
}

static void users_trace_only_their_own(void)
{
	struct perf_event_attr attr = trace_attr(&(struct trace_options){});
	struct trace *trace;

	if (setresuid(NOBODY, NOBODY, NOBODY))
		skip("needs root");
	check_eq(refusal(attr, getppid(), -1), EACCES);

	trace = trace_open((struct trace_options){ .pages = 4 });
	check_eq(trace_filter(trace, "filter %#lx/%d", CODE, CALLS_SIZE), 0);
	trace_run(trace, hundred_calls);
	check_calls(trace, CODE, 1);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(equals_a_ptrace_stepper),	       TEST(kernel_entries_and_returns),
		TEST(no_kernel_address_when_excluded), TEST(records_wrap_around_the_area),
		TEST(full_area_is_truncation),	       TEST(full_ring_counts_each_loss),
		TEST(read_only_area_is_overwritten),   TEST(bad_events_are_refused),
		TEST(users_trace_only_their_own),
	};

	return run_tests(tests, COUNT_OF(tests));
}
