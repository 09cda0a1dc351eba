/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Context markers in perf callchains.
 *
 * The stack that a frame is on does not tell its context, and preempt_count()
 * describes the sampler rather than the sampled code. So each NMI, interrupt
 * and round of softirqs notes where the code that it suspends will resume, and
 * a callchain gets a marker when the unwinder comes to that place.
 *
 *	bool noted = perf_context_enter_irq(regs);
 *	...
 *	perf_context_exit(noted);
 *
 * The task must not change CPU in between, and the code must be instrumentable.
 */
#ifndef _LINUX_PERF_CONTEXT_H
#define _LINUX_PERF_CONTEXT_H

#include <linux/jump_label.h>
#include <linux/types.h>
#include <uapi/linux/perf_event.h>

struct perf_callchain_entry_ctx;
struct pt_regs;
struct task_struct;

/**
 * struct perf_softirq_note - a round of softirqs, on the stack that runs it
 * @node: in its CPU's list
 * @task: whose stack that is
 * @ip: what the softirqs return to
 * @depth: how many interrupts they are nested in
 *
 * With PREEMPT_RT, several tasks can be in softirqs on one CPU, and they need
 * not finish in the order in which they began.
 */
struct perf_softirq_note {
	struct hlist_node node;
	const struct task_struct *task;
	unsigned long ip;
	unsigned int depth;
};

#ifdef CONFIG_PERF_CALLCHAIN_CONTEXTS

DECLARE_STATIC_KEY_FALSE(perf_context_key);

bool __perf_context_enter(u64 context, const struct pt_regs *regs, unsigned long ip);
void __perf_context_exit(void);
void __perf_context_enter_softirq(struct perf_softirq_note *note, unsigned long ip);
void __perf_context_exit_softirq(struct perf_softirq_note *note);

static __always_inline bool perf_context_enter(u64 context, const struct pt_regs *regs,
					       unsigned long ip)
{
	return static_branch_unlikely(&perf_context_key) && __perf_context_enter(context, regs, ip);
}

/* Goes by @noted rather than by the key, which may have flipped since. */
static __always_inline void perf_context_exit(bool noted)
{
	if (unlikely(noted))
		__perf_context_exit();
}

/* Softirqs are called like any function, which returns to @ip. Interrupts must be off. */
static __always_inline void perf_context_enter_softirq(struct perf_softirq_note *note,
						       unsigned long ip)
{
	note->task = NULL;
	if (static_branch_unlikely(&perf_context_key))
		__perf_context_enter_softirq(note, ip);
}

static __always_inline void perf_context_exit_softirq(struct perf_softirq_note *note)
{
	if (unlikely(note->task))
		__perf_context_exit_softirq(note);
}

bool perf_callchain_cross(struct perf_callchain_entry_ctx *ctx, const struct pt_regs *regs);
const struct pt_regs *perf_callchain_next_regs(const struct perf_callchain_entry_ctx *ctx);
void perf_callchain_switch(struct perf_callchain_entry_ctx *ctx, u64 context);

#else

static __always_inline bool perf_context_enter(u64 context, const struct pt_regs *regs,
					       unsigned long ip)
{
	return false;
}

static __always_inline void perf_context_exit(bool noted)
{
}

static __always_inline void perf_context_enter_softirq(struct perf_softirq_note *note,
						       unsigned long ip)
{
}

static __always_inline void perf_context_exit_softirq(struct perf_softirq_note *note)
{
}

static inline bool perf_callchain_cross(struct perf_callchain_entry_ctx *ctx,
					const struct pt_regs *regs)
{
	return false;
}

static inline const struct pt_regs *
perf_callchain_next_regs(const struct perf_callchain_entry_ctx *ctx)
{
	return NULL;
}

#endif /* CONFIG_PERF_CALLCHAIN_CONTEXTS */

/* @regs are the interrupted registers, where the entry code saved them. */
static __always_inline bool perf_context_enter_nmi(const struct pt_regs *regs)
{
	return perf_context_enter(PERF_CONTEXT_NMI, regs, 0);
}

static __always_inline bool perf_context_enter_irq(const struct pt_regs *regs)
{
	return perf_context_enter(PERF_CONTEXT_HARDIRQ, regs, 0);
}

/* For an interrupt's work that is left to a plain call, which returns to @ip. */
static __always_inline bool perf_context_enter_deferred_irq(unsigned long ip)
{
	return perf_context_enter(PERF_CONTEXT_HARDIRQ, NULL, ip);
}

#endif /* _LINUX_PERF_CONTEXT_H */
