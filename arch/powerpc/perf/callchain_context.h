/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Find the ends of those interrupts that the callchain walker cannot see.
 */
#ifndef _POWERPC_PERF_CALLCHAIN_CONTEXT_H
#define _POWERPC_PERF_CALLCHAIN_CONTEXT_H

#include <linux/perf_context.h>

#include <asm/ptrace.h>

/*
 * An NMI moves to a stack of its own, so the back chain of its interrupt frame
 * is not the usual distance away. Its note tells where that frame is.
 */
static inline bool callchain_is_noted(struct perf_callchain_entry_ctx *entry, unsigned long sp)
{
	const struct pt_regs *regs = perf_callchain_next_regs(entry);

	return (unsigned long)regs == sp + STACK_INT_FRAME_REGS && !user_mode(regs);
}

/*
 * An interrupt that came while interrupts were soft-masked is replayed by a
 * plain call. It has no interrupt frame: its registers are a local variable of
 * the function that replays it.
 */
static inline void callchain_cross_replay(struct perf_callchain_entry_ctx *entry, unsigned long sp,
					  unsigned long next_sp)
{
	const struct pt_regs *regs = perf_callchain_next_regs(entry);

	if (sp <= (unsigned long)regs && (unsigned long)regs < next_sp &&
	    next_sp - sp < THREAD_SIZE)
		perf_callchain_cross(entry, regs);
}

#endif /* _POWERPC_PERF_CALLCHAIN_CONTEXT_H */
