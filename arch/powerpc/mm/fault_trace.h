/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _POWERPC_MM_FAULT_TRACE_H
#define _POWERPC_MM_FAULT_TRACE_H

#include <linux/perf_fault.h>

#include <asm/interrupt.h>

/* The kind of access behind a data or instruction storage interrupt. */
static inline unsigned int storage_interrupt_access(struct pt_regs *regs)
{
	if (TRAP(regs) == INTERRUPT_INST_STORAGE)
		return PERF_FAULT_ACCESS_EXEC;
	return regs->dsisr & DSISR_ISSTORE ? PERF_FAULT_ACCESS_WRITE : 0;
}

/* Call this and perf_fault_end(), or neither, as perf_fault_tracing() says. */
void fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs);

#endif /* _POWERPC_MM_FAULT_TRACE_H */
