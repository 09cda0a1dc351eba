// SPDX-License-Identifier: GPL-2.0-only
/* A traced program behaves as it would untraced, and the trace is whole or shows a gap. */

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "trace.h"

#define CODE ADDRESS(hundred_calls)
#define LEAF (CODE + CALLS_SIZE)

static sig_atomic_t signals;
static unsigned long seen_flags;

static struct trace *trace_self(void)
{
	struct trace *trace = trace_open((struct trace_options){});

	trace_enable(trace);
	return trace;
}

static size_t count_gaps(const struct trace *trace)
{
	size_t gaps = 0;

	for (size_t i = 0; i < trace->count; i++)
		gaps += !trace->branches[i].to;
	return gaps;
}

/* The tracer is still at work. Returns the number of gaps up to here. */
static size_t finish(struct trace *trace)
{
	hundred_calls();
	trace_read(trace);
	check_eq(trace_count_calls(trace, CODE), CALLS);
	return count_gaps(trace);
}

static void flags_show_no_trap(void)
{
	struct trace *trace = trace_self();

	check_eq(pushed_flags() & TF, 0);
	check_eq(reloaded_flags() & TF, 0);
	check_eq(syscall_flags() & TF, 0);
	check_eq(finish(trace), 0);
}

static void move_to_ss_is_a_gap(void)
{
	struct trace *trace = trace_self();

	check_eq(reload_ss() & TF, 0);
	syscall_flags();
	check_eq(finish(trace), 1);
	check_eq(trace->branches[trace_find(trace, ADDRESS(reload_ss_mov), 0) + 1].from, 0);
}

static void repeated_string_is_no_branch(void)
{
	static char bytes[1 << 20];
	struct trace *trace = trace_open((struct trace_options){});

	check_eq(trace_filter(trace, "filter %p/%ld", fill_bytes,
			      ADDRESS(fill_bytes_ret) + 1 - ADDRESS(fill_bytes)),
		 0);
	trace_enable(trace);
	fill_bytes(bytes, sizeof(bytes));
	trace_read(trace);
	check_eq(bytes[sizeof(bytes) - 1], 1);
	check_eq(trace->count, 1);
	check_eq(trace->branches[0].from, ADDRESS(fill_bytes_ret));
}

static void note_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	seen_flags |= ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] | pushed_flags();
	__atomic_add_fetch(&signals, 1, __ATOMIC_RELAXED);
}

static void handle(int signal)
{
	struct sigaction action = { .sa_sigaction = note_signal, .sa_flags = SA_SIGINFO };

	must(sigaction(signal, &action, NULL));
}

static void signal_handler_is_traced(void)
{
	struct trace *trace;

	handle(SIGUSR1);
	trace = trace_self();
	raise(SIGUSR1);
	check_eq(finish(trace), 2);
	trace_find(trace, 0, ADDRESS(note_signal));
	check_eq(signals, 1);
	check_eq(seen_flags & TF, 0);
}

static void timer_signals_lose_no_branch(void)
{
	struct trace *trace = trace_open((struct trace_options){ .pages = 1024 });
	struct itimerval timer = { .it_value.tv_usec = 1000 };
	size_t runs = 0;

	handle(SIGPROF);
	trace_filter_calls(trace);
	trace_enable(trace);
	for (int sent = 0; sent < 10; sent++) {
		must(setitimer(ITIMER_PROF, &timer, NULL));
		for (; __atomic_load_n(&signals, __ATOMIC_RELAXED) == sent; runs++)
			hundred_calls();
	}
	trace_read(trace);
	check_eq(trace_count_calls(trace, CODE), runs * CALLS);
	check_eq(seen_flags & TF, 0);
}

static void own_traps_are_delivered(void)
{
	struct trace *trace;

	handle(SIGTRAP);
	step_self();
	check_eq(signals, 5);

	trace = trace_self();
	step_self();
	finish(trace);
	check_eq(signals, 10);
}

static void call_without_trap_flag(void)
{
	check_eq(pushed_flags() & TF, 0);
	hundred_calls();
}

static void *thread_main(void *unused)
{
	call_without_trap_flag();
	return unused;
}

static void run_child_and_thread(void)
{
	pthread_t thread;

	finish_child(fork_stopped(call_without_trap_flag));
	check_eq(pthread_create(&thread, NULL, thread_main, NULL), 0);
	check_eq(pthread_join(thread, NULL), 0);
}

static void fork_and_threads_go_untraced(void)
{
	struct trace *trace = trace_self();

	run_child_and_thread();
	finish(trace);
}

static void fork_and_threads_inherit(void)
{
	struct trace *trace;

	move_to_cpu(0);
	trace = trace_open((struct trace_options){ .inherit = true });
	trace_filter_calls(trace);
	trace_run(trace, run_child_and_thread);
	check_calls(trace, CODE, 2);
	check(trace->branches[0].tid != trace->branches[CALLS + 1].tid);
	check(trace->branches[0].tid != (__u32)gettid());
}

static void exec_is_followed(void)
{
	pid_t child = fork_stopped(exec_calls);
	struct trace *trace = trace_open((struct trace_options){ .pid = child });
	const struct branch *last;

	trace_enable(trace);
	finish_child(child);
	trace_read(trace);
	check_eq(count_gaps(trace), 1);
	last = &trace->branches[trace->count - 1];
	check_eq(trace_count_calls(trace, last->from - CALLS * CALL_SIZE), CALLS);
}

static int resume(pid_t child, int request, struct user_regs_struct *regs)
{
	int status;

	must(ptrace(request, child, 0, 0));
	must(waitpid(child, &status, 0));
	if (WIFSTOPPED(status))
		must(ptrace(PTRACE_GETREGS, child, 0, regs));
	return status;
}

static void set_debug_register(pid_t child, int number, unsigned long value)
{
	must(ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[number]), value));
}

/* A debugger stops at a breakpoint, steps through ten calls, and lets the task finish. */
static void debugger_sees_only_its_own_stops(void)
{
	pid_t child = fork_stopped(hundred_calls);
	struct trace *trace = trace_open((struct trace_options){ .pid = child });
	struct user_regs_struct regs = {};

	trace_filter_calls(trace);
	trace_enable(trace);
	must(ptrace(PTRACE_SEIZE, child, 0, PTRACE_O_EXITKILL));
	must(waitpid(child, NULL, 0));
	set_debug_register(child, 0, CODE + 5 * CALL_SIZE);
	set_debug_register(child, 7, 1);

	check_eq(WSTOPSIG(resume(child, PTRACE_CONT, &regs)), SIGTRAP);
	check_eq(regs.rip, CODE + 5 * CALL_SIZE);
	check_eq(regs.eflags & TF, 0);
	for (int call = 6; call < 16; call++) {
		resume(child, PTRACE_SINGLESTEP, &regs);
		check_eq(regs.rip, LEAF);
		resume(child, PTRACE_SINGLESTEP, &regs);
		check_eq(regs.rip, CODE + call * CALL_SIZE);
	}
	check_eq(resume(child, PTRACE_CONT, &regs), 0);
	trace_read(trace);
	check_calls(trace, CODE, 1);
}

static __u64 count_of(int fd)
{
	__u64 count;

	must(read(fd, &count, sizeof(count)));
	return count;
}

/* The trigger is then found by stepping, and PUSHF is a gap. */
static void all_debug_registers_taken(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_len = sizeof(long),
		.exclude_kernel = 1,
	};
	int breakpoints[4];

	for (size_t i = 0; i < COUNT_OF(breakpoints); i++) {
		attr.bp_addr = CODE + i * CALL_SIZE;
		breakpoints[i] = must(open_event(&attr, 0, -1));
	}
	check_eq(trace_filter(trace, "start %#lx", CODE), 0);
	trace_run(trace, hundred_calls);
	check_eq(trace_find(trace, CODE, LEAF), 0);
	for (size_t i = 0; i < COUNT_OF(breakpoints); i++)
		check_eq(count_of(breakpoints[i]), 1);

	trace_enable(trace);
	check_eq(pushed_flags() & TF, 0);
	syscall_flags();
	finish(trace);
	trace_find(trace, ADDRESS(pushed_flags), 0);
}

static int open_uprobe(const void *code, bool on_return)
{
	struct perf_event_attr attr = {
		.type = pmu_number("uprobe", "type"),
		.size = sizeof(attr),
		.config = on_return,
		.uprobe_path = ADDRESS("/proc/self/exe"),
		.probe_offset = file_offset(code),
	};

	return must(open_event(&attr, 0, -1));
}

static void uprobe_out_of_line_is_a_gap(void)
{
	int probe = open_uprobe(add_one, false);
	struct trace *trace = trace_self();

	check_eq(add_one(41), 42);
	check_eq(finish(trace), 1);
	check_eq(trace_find(trace, 0, ADDRESS(add_one_ret)),
		 trace_find(trace, ADDRESS(add_one), 0) + 1);
	check_eq(count_of(probe), 1);
}

static void uprobe_on_a_call_is_a_gap(void)
{
	unsigned long call = CODE + 50 * CALL_SIZE;
	int probe = open_uprobe((void *)call, false);
	struct trace *trace = trace_open((struct trace_options){});

	trace_run(trace, hundred_calls);
	check_eq(trace_count_calls(trace, CODE), CALLS - 1);
	check_eq(trace_find(trace, 0, LEAF), trace_find(trace, call, 0) + 1);
	check_eq(count_of(probe), 1);
}

static void uretprobe_returns_home(void)
{
	int probe = open_uprobe(add_one, true);
	struct trace *trace = trace_self();

	check_eq(add_one(41), 42);
	finish(trace);
	check_eq(count_of(probe), 1);
}

static void spin_for_ever(void)
{
	for (;;)
		spin(1000);
}

/* Stepped, the sequence would take many time slices, and a rival is there to end each. */
static void restartable_sequence_is_a_gap(void)
{
	struct rseq *rseq = __builtin_thread_pointer() + __rseq_offset;
	struct trace *trace = trace_open((struct trace_options){});
	unsigned int attempts;
	pid_t rival;

	if (!__rseq_size)
		skip("the C library has not registered rseq");
	move_to_cpu(0);

	/* The tracer faults nothing in, the sequence's descriptor included. */
	must(mlockall(MCL_CURRENT));
	rival = fork_stopped(spin_for_ever);
	kill(rival, SIGCONT);
	trace_enable(trace);
	attempts = restartable_spin(&rseq->rseq_cs, 5000);
	kill(rival, SIGKILL);
	check_range(finish(trace), 1, 2 * attempts);
	trace_find(trace, ADDRESS(restartable_start), 0);
	trace_find(trace, 0, ADDRESS(restartable_commit));
}

static bool *told_to_stop;

static void check_flags_until_told(void)
{
	while (!__atomic_load_n(told_to_stop, __ATOMIC_RELAXED)) {
		check_eq((pushed_flags() | reloaded_flags()) & TF, 0);
		spin(10);
	}
}

static pid_t start_busy_child(void)
{
	pid_t child;

	told_to_stop = (bool *)must(
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	child = fork_stopped(check_flags_until_told);
	must(kill(child, SIGCONT));
	return child;
}

static struct trace *trace_until_stepping(pid_t pid)
{
	struct trace *trace = trace_open((struct trace_options){ .pid = pid, .pages = 16 });

	trace_enable(trace);
	while (!count_of(trace->fd))
		usleep(100);
	return trace;
}

static void closing_leaves_no_trap(void)
{
	pid_t child = start_busy_child();

	for (int i = 0; i < 30; i++)
		trace_close(trace_until_stepping(child));
	*told_to_stop = true;
	finish_child(child);
}

static void killed_recorder_leaves_no_trap(void)
{
	pid_t child = start_busy_child();
	int status;

	for (int i = 0; i < 10; i++) {
		pid_t recorder = must(fork());

		if (!recorder) {
			trace_until_stepping(child);
			raise(SIGKILL);
		}
		must(waitpid(recorder, &status, 0));
		check_eq(status, SIGKILL);
	}
	*told_to_stop = true;
	finish_child(child);
}

/* The rate can be set only while the share is neither 0 nor 100. */
struct sysctl {
	const char *path;
	char old[32];
};

static struct sysctl cpu_share = { .path = "/proc/sys/kernel/perf_cpu_time_max_percent" };
static struct sysctl sample_rate = { .path = "/proc/sys/kernel/perf_event_max_sample_rate" };

static void set_sysctl(struct sysctl *sysctl, const char *value)
{
	int fd = must(open(sysctl->path, O_RDWR));

	if (!*sysctl->old)
		must(read(fd, sysctl->old, sizeof(sysctl->old) - 1));
	must(pwrite(fd, value, strlen(value), 0));
	close(fd);
}

static void restore_sysctls(void)
{
	set_sysctl(&sample_rate, sample_rate.old);
	set_sysctl(&cpu_share, cpu_share.old);
}

/* Throttling may stop a whole group, which must not cost the tracer a branch. */
static void throttled_group_loses_no_branch(void)
{
	struct trace *trace = trace_open((struct trace_options){});
	struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(clock),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = 200000 };

	if (geteuid())
		skip("needs root");
	set_sysctl(&cpu_share, "25");
	set_sysctl(&sample_rate, "1");
	atexit(restore_sysctls);
	must(syscall(SYS_perf_event_open, &clock, 0, -1, trace->fd, 0));
	trace_filter_calls(trace);
	trace_enable(trace);
	for (int run = 0; run < 20; run++)
		hundred_calls();
	trace_read(trace);
	check_calls(trace, CODE, 20);
}

int main(void)
{
	static const struct test tests[] = {
		TEST(flags_show_no_trap),
		TEST(move_to_ss_is_a_gap),
		TEST(repeated_string_is_no_branch),
		TEST(signal_handler_is_traced),
		TEST(timer_signals_lose_no_branch),
		TEST(own_traps_are_delivered),
		TEST(fork_and_threads_go_untraced),
		TEST(fork_and_threads_inherit),
		TEST(exec_is_followed),
		TEST(debugger_sees_only_its_own_stops),
		TEST(all_debug_registers_taken),
		TEST(uprobe_out_of_line_is_a_gap),
		TEST(uprobe_on_a_call_is_a_gap),
		TEST(uretprobe_returns_home),
		TEST(restartable_sequence_is_a_gap),
		TEST(throttled_group_loses_no_branch),
		TEST(closing_leaves_no_trap),
		TEST(killed_recorder_leaves_no_trap),
	};

	return run_tests(tests, COUNT_OF(tests));
}
