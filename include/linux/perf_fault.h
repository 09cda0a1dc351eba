/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks for the page-fault tracepoints.
 *
 * The architecture brackets a traced fault with perf_fault_begin() and
 * perf_fault_end(). In between, the task points to the fault, and the code that
 * handles it leaves notes there, from which perf_fault_end() derives the cause
 * and the result. While nothing is traced, a note is a patched-out branch.
 */
#ifndef _LINUX_PERF_FAULT_H
#define _LINUX_PERF_FAULT_H

#include <linux/bits.h>
#include <linux/jump_label.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <uapi/linux/perf_fault.h>

struct pt_regs;

enum perf_fault_wait {
	PERF_FAULT_WAIT_NONE,
	PERF_FAULT_WAIT_PREEMPTED,
	PERF_FAULT_WAIT_IO,
	PERF_FAULT_WAIT_LOCK,
	PERF_FAULT_WAIT_USERFAULT,
	PERF_FAULT_WAIT_RECLAIM,
	PERF_FAULT_WAIT_COMPACTION,
	PERF_FAULT_WAIT_WRITEBACK,
	PERF_FAULT_WAIT_BLOCKED,
	PERF_FAULT_WAIT_THROTTLED,
	PERF_FAULT_WAITS
};

/**
 * struct perf_fault_waits - where a fault's time went, apart from running
 * @ns: the time in each enum perf_fault_wait
 * @asleep_ns: the part of those in which the task was asleep
 * @since: when @phase or @off_cpu last changed
 * @limiting_cgroup: the ID of the cgroup that the fault reclaimed from, or 0
 * @holder: the global ID of the thread whose lock it waited for, or 0
 * @phase: the wait that a scoped guard has begun, if any
 * @off_cpu: the wait for which the task has left its CPU, if it has
 * @asleep: it left to sleep
 */
struct perf_fault_waits {
	u64 ns[PERF_FAULT_WAITS];
	u64 asleep_ns;
	u64 since;
	u64 limiting_cgroup;
	pid_t holder;
	u8 phase;
	u8 off_cpu;
	bool asleep;
};

/**
 * struct perf_fault - a traced page fault, on its handler's stack
 * @address: the address that faulted
 * @ip: the instruction that faulted, which a fixup does not change
 * @start: a stopwatch, or once it @has_waited, the time at which the fault began
 * @duration: how long it took, in nanoseconds
 * @outer: the fault that this one interrupted, if any
 * @epoch: the spell of tracing in which it began
 * @access: bits of enum perf_fault_access
 * @retries: how often handle_mm_fault() returned VM_FAULT_RETRY
 * @pages: how many small pages it has mapped
 * @causes: one bit for each enum perf_fault_cause that applies
 * @flags: bits of enum perf_fault_flags
 * @result: the enum perf_fault_result that holds if nothing more happens
 * @has_waited: @waits has been initialised, which a quick fault is spared
 * @cause: an enum perf_fault_cause
 * @waits: valid only once it @has_waited
 *
 * Only the task itself touches this, and the scheduler as it switches the task.
 * @duration and @cause are set by perf_fault_end().
 */
struct perf_fault {
	unsigned long address;
	unsigned long ip;
	u64 start;
	u64 duration;
	struct perf_fault *outer;
	unsigned int epoch;
	u8 access;
	/* clang-format off */
	struct_group(notes,
		u32 retries;
		u32 pages;
		u16 causes;
		u8 flags;
		u8 result;
		bool has_waited;
		u8 cause;
	);
	/* clang-format on */
	struct perf_fault_waits waits;
};

void perf_fault_begin(struct perf_fault *fault, struct pt_regs *regs, unsigned long address,
		      unsigned int access);
void perf_fault_end(struct perf_fault *fault, struct pt_regs *regs);
void perf_fault_note_unusual(vm_fault_t ret);

/* For each tracepoint that needs faults bracketed, as its reg and unreg. */
int perf_fault_tracing_get(void);
void perf_fault_tracing_put(void);

#ifdef CONFIG_PERF_FAULT_EVENTS

DECLARE_STATIC_KEY_FALSE(perf_fault_tracing_key);

/* Ask once per fault, and call both or neither of begin and end. */
static __always_inline bool perf_fault_tracing(void)
{
	return static_branch_unlikely(&perf_fault_tracing_key);
}

static __always_inline struct perf_fault *perf_fault_current(void)
{
	return perf_fault_tracing() ? current->perf_fault : NULL;
}

/* For the end of a handler that has no register to spare for the answer of perf_fault_tracing(). */
static __always_inline bool perf_fault_has_begun(const struct perf_fault *fault)
{
	return unlikely(current->perf_fault) && READ_ONCE(current->perf_fault) == fault;
}

/* A task that oopses in a fault never ends it, and may reuse that part of its stack. */
static inline void perf_fault_abandon(void)
{
	current->perf_fault = NULL;
}

#else /* !CONFIG_PERF_FAULT_EVENTS */

static __always_inline bool perf_fault_tracing(void)
{
	return false;
}

static __always_inline struct perf_fault *perf_fault_current(void)
{
	return NULL;
}

static __always_inline bool perf_fault_has_begun(const struct perf_fault *fault)
{
	return false;
}

static inline void perf_fault_abandon(void)
{
}

#endif /* CONFIG_PERF_FAULT_EVENTS */

static __always_inline void perf_fault_note(enum perf_fault_cause cause)
{
	struct perf_fault *fault = perf_fault_current();

	if (fault)
		fault->causes |= BIT(cause);
}

static __always_inline void perf_fault_note_flag(enum perf_fault_flags flag)
{
	struct perf_fault *fault = perf_fault_current();

	if (fault)
		fault->flags |= flag;
}

static __always_inline void perf_fault_note_pages(unsigned int pages)
{
	struct perf_fault *fault = perf_fault_current();

	if (fault)
		fault->pages += pages;
}

static __always_inline void perf_fault_note_result(enum perf_fault_result result)
{
	struct perf_fault *fault = perf_fault_current();

	if (fault)
		fault->result = result;
}

/*
 * One call of handle_mm_fault() has returned @ret, which is not that of a minor
 * fault. Without @regs, the call was not for the fault.
 */
static __always_inline void perf_fault_note_attempt(const struct pt_regs *regs, vm_fault_t ret)
{
	if (perf_fault_tracing() && regs)
		perf_fault_note_unusual(ret);
}

/* The fault is resolved and has been added to the task's rusage. */
static __always_inline void perf_fault_note_resolved(bool major)
{
	perf_fault_note_result(major ? PERF_FAULT_RESULT_MAJOR : PERF_FAULT_RESULT_MINOR);
}

/* The architecture turns the access down, in user or in kernel mode. */
static __always_inline void perf_fault_note_refused(void)
{
	perf_fault_note_result(PERF_FAULT_RESULT_SIGSEGV);
}

#endif /* _LINUX_PERF_FAULT_H */
