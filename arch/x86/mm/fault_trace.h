/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _X86_MM_FAULT_TRACE_H
#define _X86_MM_FAULT_TRACE_H

#include <linux/perf_fault.h>
#include <linux/tracepoint-defs.h>

#include <asm/trap_pf.h>

DECLARE_TRACEPOINT(page_fault_user_exit);
DECLARE_TRACEPOINT(page_fault_kernel_exit);

void fault_trace_exits(const struct perf_fault *fault, unsigned long error_code);

static __always_inline void fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs,
					      unsigned long error_code, unsigned long address)
{
	unsigned int access = error_code & X86_PF_WRITE ? PERF_FAULT_ACCESS_WRITE : 0;

	if (unlikely(error_code & X86_PF_INSTR))
		access = PERF_FAULT_ACCESS_EXEC;
	perf_fault_begin(fault, regs, address, access);
}

static __always_inline void fault_trace_end(struct perf_fault *fault, struct pt_regs *regs,
					    unsigned long error_code)
{
	perf_fault_end(fault, regs);
	if (tracepoint_enabled(page_fault_user_exit) || tracepoint_enabled(page_fault_kernel_exit))
		fault_trace_exits(fault, error_code);
}

#endif /* _X86_MM_FAULT_TRACE_H */
