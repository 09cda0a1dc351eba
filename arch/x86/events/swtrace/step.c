// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows a task through user mode. On each exit to it, the tracer decides how
 * far the task may run before it must be back; on each entry, it works out what
 * the task did.
 *
 * Where the task cannot be followed, the trace has a gap: a record whose target
 * is 0 ends the trace, and one whose source is 0 begins it again.
 */

#include <linux/jiffies.h>
#include <linux/swtrace.h>
#include <linux/uprobes.h>

#include "swtrace.h"

#define BATCH_SIZE 128

struct swtrace_cpu {
	struct perf_event *event; /* the current task's, if it is traced */
	struct swtrace_task *task;
	const struct swtrace_filters *filters;

	bool following; /* it may execute @insn and no more */
	struct swtrace_insn insn;

	bool sink_full;
	unsigned long flushed; /* in jiffies */
	unsigned int nr;
	struct perf_branch_record batch[BATCH_SIZE];
};

static DEFINE_PER_CPU(struct swtrace_cpu, swtrace_cpu);

static void flush(struct swtrace_cpu *cpu)
{
	struct swtrace_event *tracer = cpu->event->pmu_private;

	/* As with tracing hardware, the reader enables the event again when it has made room. */
	if (cpu->nr && !tracer->sink->write(cpu->event, cpu->batch, cpu->nr)) {
		cpu->sink_full = true;
		perf_event_disable_inatomic(cpu->event);
	}

	cpu->nr = 0;
	cpu->flushed = jiffies;
}

static bool put(struct swtrace_cpu *cpu, unsigned long from, unsigned long to)
{
	if (cpu->sink_full || perf_branch_excluded(cpu->event, from, to))
		return false;

	cpu->batch[cpu->nr++] = (struct perf_branch_record){ .from = from, .to = to };
	if (cpu->nr == BATCH_SIZE)
		flush(cpu);

	return true;
}

static bool limit_reached(const struct swtrace_cpu *cpu)
{
	return cpu->filters->limit && cpu->task->branches >= cpu->filters->limit;
}

static bool tracing(const struct swtrace_cpu *cpu)
{
	return cpu->task->triggered && !limit_reached(cpu);
}

/* Returns whether the branch is in the trace. */
static bool record_branch(struct swtrace_cpu *cpu, unsigned long from, unsigned long to)
{
	if (!tracing(cpu) || !swtrace_filters_keep(cpu->filters, from) || !put(cpu, from, to))
		return false;

	cpu->task->branches++;
	local64_inc(&cpu->event->count);
	return true;
}

/* No range filter applies to a gap, as there is no telling where the task goes in it. */
static void begin_gap(struct swtrace_cpu *cpu, unsigned long ip)
{
	if (tracing(cpu) && !cpu->task->in_gap) {
		put(cpu, ip, 0);
		cpu->task->in_gap = true;
	}
}

static void end_gap(struct swtrace_cpu *cpu, unsigned long ip)
{
	if (tracing(cpu) && cpu->task->in_gap) {
		put(cpu, 0, ip);
		cpu->task->in_gap = false;
	}
}

/*
 * Show how the task got to @ip. The kernel may have moved it: into or out of a
 * signal handler, into a new program, or past a branch that uprobes emulated.
 */
static void record_return(struct swtrace_cpu *cpu, unsigned long kernel_ip, unsigned long ip)
{
	const struct swtrace_departure *left = &cpu->task->left;

	if (!tracing(cpu) || cpu->task->in_gap)
		return;
	if (!left->own_trap && record_branch(cpu, kernel_ip, ip))
		return;
	if (!left->ip || ip == left->ip || ip == left->next)
		return;

	if (swtrace_filters_keep(cpu->filters, left->ip))
		put(cpu, left->ip, 0);
	if (swtrace_filters_keep(cpu->filters, ip))
		put(cpu, 0, ip);
}

static void check_triggers(struct swtrace_cpu *cpu, unsigned long ip)
{
	if (swtrace_filters_match(cpu->filters, PERF_ADDR_FILTER_ACTION_STOP, ip))
		cpu->task->triggered = false;
	else if (swtrace_filters_match(cpu->filters, PERF_ADDR_FILTER_ACTION_START, ip))
		cpu->task->triggered = true;
}

/* Let the task run until it starts the trace. Returns false if it takes stepping to tell. */
static bool wait_for_start(struct swtrace_cpu *cpu, unsigned long ip)
{
	unsigned long starts[SWTRACE_NR_FILTERS];
	int nr = swtrace_filters_starts(cpu->filters, starts);

	/* A stop has overruled the start that is here. A breakpoint would never get past it. */
	if (swtrace_filters_match(cpu->filters, PERF_ADDR_FILTER_ACTION_START, ip))
		return false;

	return nr >= 0 && swtrace_trap_at(starts, nr);
}

/* Have the task back after @insn, without its noticing. Returns false if it cannot be done. */
static bool trap_after(const struct swtrace_insn *insn, struct pt_regs *regs)
{
	bool stepping_anyway = regs->flags & X86_EFLAGS_TF;

	switch (insn->kind) {
	case SWTRACE_INSN_HIDE_NEXT:
		return false;
	case SWTRACE_INSN_ENTER_KERNEL: /* SYSCALL would leave TF in R11 */
	case SWTRACE_INSN_UNREADABLE: /* most likely it is about to be faulted in */
		return true;
	case SWTRACE_INSN_STORE_FLAGS:
		return stepping_anyway || swtrace_trap_at(&insn->next, 1);
	case SWTRACE_INSN_REPEAT:
		if (stepping_anyway || swtrace_trap_at(&insn->next, 1))
			return true;
		fallthrough;
	default:
		swtrace_trap_after_step(regs);
		return true;
	}
}

/* Returns false if the task must be left to run until it next enters the kernel. */
static bool follow(struct swtrace_cpu *cpu, struct pt_regs *regs)
{
	unsigned long exits[2];

	if (!user_64bit_mode(regs) || test_thread_flag(TIF_BLOCKSTEP))
		return false;

	/* Slowed down by stepping, a sequence might be preempted on every attempt. */
	if (swtrace_in_rseq(regs->ip, exits)) {
		swtrace_trap_at(exits, ARRAY_SIZE(exits));
		return false;
	}

	swtrace_decode(&cpu->insn, regs->ip);
	return trap_after(&cpu->insn, regs);
}

/* Whether uprobes is stepping through its copy of a probed instruction. */
static bool out_of_line(unsigned long *probed)
{
#ifdef CONFIG_UPROBES
	if (current->utask && current->utask->active_uprobe) {
		*probed = current->utask->vaddr;
		return true;
	}
#endif
	return false;
}

void __swtrace_exit_to_user(void)
{
	struct pt_regs *regs = current_pt_regs();
	struct swtrace_cpu *cpu = this_cpu_ptr(&swtrace_cpu);
	unsigned long ip = regs->ip;
	bool probed;

	if (!cpu->event)
		return;

	probed = out_of_line(&ip);
	record_return(cpu, _RET_IP_, ip);
	cpu->task->left = (struct swtrace_departure){};
	check_triggers(cpu, ip);

	if (cpu->sink_full || limit_reached(cpu) || swtrace_filters_dormant(cpu->filters))
		return;
	if (!cpu->task->triggered && wait_for_start(cpu, ip))
		return;

	cpu->following = !probed && follow(cpu, regs);
	if (!cpu->following)
		begin_gap(cpu, ip);
	else if (cpu->insn.kind != SWTRACE_INSN_UNREADABLE)
		end_gap(cpu, ip);
}

/* The task was let go to execute cpu->insn, and is back with @ip. */
static void record_progress(struct swtrace_cpu *cpu, struct swtrace_trap trap, unsigned long ip,
			    unsigned long kernel_ip)
{
	const struct swtrace_insn *insn = &cpu->insn;
	struct swtrace_departure *left = &cpu->task->left;

	if (trap.stepped && insn->kind != SWTRACE_INSN_UNREADABLE) {
		if (swtrace_insn_branched(insn, ip))
			record_branch(cpu, insn->ip, ip);
		left->ip = ip;
		left->next = ip;
	} else if (ip == insn->ip || ip == insn->next) {
		left->ip = insn->kind == SWTRACE_INSN_ENTER_KERNEL ? insn->ip : ip;
		left->next = insn->next;
	} else {
		begin_gap(cpu, insn->ip);
		return;
	}

	left->own_trap = trap.own;
	if (!trap.own && !cpu->task->in_gap)
		record_branch(cpu, left->ip, kernel_ip);
}

void __swtrace_enter_from_user(struct pt_regs *regs)
{
	struct swtrace_cpu *cpu = this_cpu_ptr(&swtrace_cpu);
	enum swtrace_insn_kind kind = cpu->insn.kind;
	bool following = cpu->following;
	struct swtrace_trap trap;

	cpu->following = false;
	trap = swtrace_trap_disarm(regs, kind == SWTRACE_INSN_LOAD_FLAGS);
	if (!cpu->event)
		return;

	if (following)
		record_progress(cpu, trap, regs->ip, _RET_IP_);

	/*
	 * A record takes its time from the flush, so flush before a system call
	 * can change the mappings that it refers to. Do not flush on every
	 * interrupt: waking the reader raises another, which is a record again.
	 */
	if (!following || kind == SWTRACE_INSN_ENTER_KERNEL || time_after(jiffies, cpu->flushed))
		flush(cpu);
}

/* Trace the current task from its next exit to user mode. */
void swtrace_attach(struct perf_event *event)
{
	struct swtrace_cpu *cpu = this_cpu_ptr(&swtrace_cpu);
	struct swtrace_event *tracer = event->pmu_private;
	struct swtrace_task *task = tracer->task;

	/* A new filter string begins a new trace. */
	if (tracer->filters.serial > task->serial) {
		task->serial = tracer->filters.serial;
		task->triggered =
			!swtrace_filters_have(&tracer->filters, PERF_ADDR_FILTER_ACTION_START);
		task->branches = 0;
	}

	cpu->event = event;
	cpu->task = task;
	cpu->filters = &tracer->filters;
	cpu->sink_full = false;
}

void swtrace_detach(struct perf_event *event)
{
	struct swtrace_cpu *cpu = this_cpu_ptr(&swtrace_cpu);

	if (cpu->event != event)
		return;

	flush(cpu);
	if (cpu->sink_full)
		cpu->task->in_gap = true;
	cpu->event = NULL;
}
