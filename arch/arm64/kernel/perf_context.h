/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Find where interrupts end in a kernel callchain.
 */
#ifndef _ARM64_KERNEL_PERF_CONTEXT_H
#define _ARM64_KERNEL_PERF_CONTEXT_H

#include <linux/perf_context.h>
#include <linux/perf_event.h>
#include <linux/stacktrace.h>

#include <asm/ptrace.h>

struct context_walk {
	struct perf_callchain_entry_ctx *entry;
	const u64 *record; /* the frame record that the next return address is from */
	bool started;
};

/* The record in saved registers may be empty, and then the frame pointer among them leads on. */
static inline const u64 *context_next_record(const u64 *record)
{
	const struct pt_regs *regs = (const void *)record - offsetof(struct pt_regs, stackframe);

	if (!READ_ONCE_NOCHECK(record[0]) && !READ_ONCE_NOCHECK(record[1]))
		record = &regs->regs[29];
	return (const u64 *)READ_ONCE_NOCHECK(record[0]);
}

/*
 * The unwinder tells only the PC, so follow the frame records one step behind
 * it, when it has checked them. Saved registers hold a record of their own.
 */
static inline bool context_walk_store(void *data, unsigned long pc)
{
	struct context_walk *walk = data;

	if (walk->started) {
		const struct pt_regs *regs = perf_callchain_next_regs(walk->entry);

		if (regs && walk->record == (const void *)&regs->stackframe)
			perf_callchain_cross(walk->entry, regs);
		walk->record = context_next_record(walk->record);
	}
	walk->started = true;
	return !perf_callchain_store(walk->entry, pc);
}

/* Returns false, having done nothing, if the walk will meet no interrupt's end. */
static inline bool context_walk(struct perf_callchain_entry_ctx *entry, struct pt_regs *regs)
{
	struct context_walk walk = { .entry = entry, .record = (const u64 *)frame_pointer(regs) };

	if (!perf_callchain_next_regs(entry))
		return false;

	arch_stack_walk(context_walk_store, &walk, current, regs);
	return true;
}

#endif /* _ARM64_KERNEL_PERF_CONTEXT_H */
