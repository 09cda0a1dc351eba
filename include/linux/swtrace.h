/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The entry code's hooks for the software branch tracer. All of them run with
 * interrupts off.
 */
#ifndef _LINUX_SWTRACE_H
#define _LINUX_SWTRACE_H

#include <linux/jump_label.h>

struct pt_regs;

DECLARE_STATIC_KEY_FALSE(swtrace_key);

void __swtrace_enter_from_user(struct pt_regs *regs);
void __swtrace_exit_to_user(void);
unsigned long __swtrace_claim_debug(unsigned long status);

static __always_inline bool swtrace_in_use(void)
{
	return IS_ENABLED(CONFIG_PERF_SWTRACE) && static_branch_unlikely(&swtrace_key);
}

/* Must come before anything looks at @regs. */
static __always_inline void swtrace_enter_from_user(struct pt_regs *regs)
{
	if (swtrace_in_use())
		__swtrace_enter_from_user(regs);
}

/* Must come after the last change to the task's registers, and the last chance to schedule. */
static __always_inline void swtrace_exit_to_user(void)
{
	if (swtrace_in_use())
		__swtrace_exit_to_user();
}

/*
 * Returns those bits of a debug exception's @status that are the tracer's own
 * doing. Must come before swtrace_enter_from_user().
 */
static __always_inline unsigned long swtrace_claim_debug(unsigned long status)
{
	return swtrace_in_use() ? __swtrace_claim_debug(status) : 0;
}

#endif /* _LINUX_SWTRACE_H */
