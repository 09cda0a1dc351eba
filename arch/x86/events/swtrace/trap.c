// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracer's traps exist only while the task is in user mode: they are armed
 * as the last thing on the way out, and disarmed as the first on the way in.
 *
 * So the rest of the kernel never meets them. Signal frames, fork(), ptrace and
 * uprobes see the task's own flags, and hw_breakpoint finds the debug registers
 * as it left them. An event cannot go away while a trap is armed either, as the
 * IPI that removes it is itself an entry. And since a CPU does not switch tasks
 * in user mode, the state is the CPU's.
 */

#include <linux/cc_platform.h>
#include <linux/swtrace.h>

#include <asm/debugreg.h>
#include <asm/hw_breakpoint.h>

#include "swtrace.h"

/* The DR6 bits of the armed traps: DR_STEP, or one for each borrowed register. */
static DEFINE_PER_CPU(unsigned long, armed);

/* DR6, while a debug exception is entering the kernel. */
static DEFINE_PER_CPU(unsigned long, status);

/* If the task or its debugger has set TF, the trap comes anyway, and is theirs. */
void swtrace_trap_after_step(struct pt_regs *regs)
{
	if (regs->flags & X86_EFLAGS_TF)
		return;

	regs->flags |= X86_EFLAGS_TF;
	__this_cpu_write(armed, DR_STEP);

	/* ERETU would take the system call that is returning for the step. */
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		regs->fred_ss.swevent = 0;
}

static unsigned long dr7_enable(unsigned int slot)
{
	return DR_GLOBAL_ENABLE << (slot * DR_ENABLE_SIZE);
}

/*
 * Borrow a debug register that hw_breakpoint is not using for each address.
 * Returns false, with nothing armed, if that cannot be done.
 */
bool swtrace_trap_at(const unsigned long *addresses, unsigned int nr)
{
	unsigned long dr7 = __this_cpu_read(cpu_dr7);
	unsigned long slots = 0;
	unsigned int slot, i;

	/* Such a guest's writes to DR7 have no effect. */
	if (cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
		return false;

	for (i = 0, slot = 0; i < nr; i++, slot++) {
		while (slot < HBP_NUM && (dr7 & dr7_enable(slot)))
			slot++;
		if (slot == HBP_NUM || addresses[i] >= TASK_SIZE_MAX)
			return false;

		/* A free slot's type and length are zero, which means execution. */
		set_debugreg(addresses[i], slot);
		dr7 |= dr7_enable(slot);
		slots |= DR_TRAP0 << slot;
	}

	if (slots)
		set_debugreg(dr7 | DR7_FIXED_1, 7);
	__this_cpu_write(armed, slots);
	return true;
}

noinstr unsigned long __swtrace_claim_debug(unsigned long dr6)
{
	unsigned long ours = dr6 & raw_cpu_read(armed);

	raw_cpu_write(status, dr6);

	/*
	 * A step also reports breakpoints that merely match. Those that have
	 * fired are hw_breakpoint's to deliver, through virtual_dr6.
	 */
	return ours & DR_STEP ? DR_STEP | DR_TRAP_BITS : ours;
}

/* @step_loads_flags: once the step is complete, TF is what the task made it. */
struct swtrace_trap swtrace_trap_disarm(struct pt_regs *regs, bool step_loads_flags)
{
	unsigned long traps = __this_cpu_xchg(armed, 0);
	unsigned long dr6 = __this_cpu_xchg(status, 0);
	struct swtrace_trap trap = {
		.stepped = dr6 & DR_STEP,
		.own = dr6 & traps,
	};

	if ((traps & DR_STEP) && !(trap.stepped && step_loads_flags))
		regs->flags &= ~X86_EFLAGS_TF;
	if (traps & DR_TRAP_BITS)
		set_debugreg(__this_cpu_read(cpu_dr7) | DR7_FIXED_1, 7);

	return trap;
}
