/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks for the page-fault tracepoints.
 *
 * The architecture brackets a fault with perf_fault_begin() and
 * perf_fault_end(). In between, the code that handles it leaves notes in the
 * task, from which perf_fault_end() derives the cause and the result.
 *
 * Notes are taken whether or not the fault is traced. That costs one store, and
 * keeps them complete when the tracepoints go off and on during a long fault.
 */
#ifndef _LINUX_PERF_FAULT_H
#define _LINUX_PERF_FAULT_H

#include <linux/bits.h>
#include <linux/jump_label.h>
#include <linux/mm_types.h>
#include <linux/perf_fault_types.h>
#include <linux/sched.h>
#include <uapi/linux/perf_fault.h>

struct pt_regs;

/**
 * struct perf_fault - a traced page fault, on its handler's stack
 * @address: the address that faulted
 * @ip: the instruction that faulted, which a fixup does not change
 * @start: when the fault began
 * @duration: how long it took, in nanoseconds
 * @outer: the notes of the fault that this one interrupted, if any
 * @retries: see &struct perf_fault_notes
 * @access: bits of enum perf_fault_access
 * @cause: an enum perf_fault_cause
 * @result: an enum perf_fault_result
 *
 * @duration, @retries, @cause and @result are set by perf_fault_end().
 */
struct perf_fault {
	unsigned long address;
	unsigned long ip;
	u64 start;
	u64 duration;
	struct perf_fault_notes outer;
	u32 retries;
	u8 access;
	u8 cause;
	u8 result;
};

void perf_fault_begin(struct perf_fault *fault, struct pt_regs *regs, unsigned long address,
		      unsigned int access);
void perf_fault_end(struct perf_fault *fault, struct pt_regs *regs);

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

static inline void perf_fault_note(enum perf_fault_cause cause)
{
	current->perf_fault.causes |= BIT(cause);
}

static inline void perf_fault_note_result(enum perf_fault_result result)
{
	current->perf_fault.result = result;
}

void perf_fault_note_unusual(vm_fault_t ret);

#else /* !CONFIG_PERF_FAULT_EVENTS */

static __always_inline bool perf_fault_tracing(void)
{
	return false;
}

static inline void perf_fault_note(enum perf_fault_cause cause)
{
}

static inline void perf_fault_note_result(enum perf_fault_result result)
{
}

static inline void perf_fault_note_unusual(vm_fault_t ret)
{
}

#endif /* CONFIG_PERF_FAULT_EVENTS */

/* One call of handle_mm_fault() for the fault has returned @ret. */
static inline void perf_fault_note_attempt(vm_fault_t ret)
{
	if (unlikely(ret & (VM_FAULT_MAJOR | VM_FAULT_RETRY | VM_FAULT_ERROR)))
		perf_fault_note_unusual(ret);
}

/* The fault is resolved and has been added to the task's rusage. */
static inline void perf_fault_note_resolved(bool major)
{
	perf_fault_note_result(major ? PERF_FAULT_RESULT_MAJOR : PERF_FAULT_RESULT_MINOR);
}

/* The architecture turns the access down, in user or in kernel mode. */
static inline void perf_fault_note_refused(void)
{
	perf_fault_note_result(PERF_FAULT_RESULT_SIGSEGV);
}

#endif /* _LINUX_PERF_FAULT_H */
