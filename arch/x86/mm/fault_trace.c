// SPDX-License-Identifier: GPL-2.0-only
/*
 * The x86 side of the page-fault tracepoints.
 */
#include <linux/perf_fault.h>

#include <asm/trap_pf.h>

#include "fault_trace.h"

#define CREATE_TRACE_POINTS
#include <asm/trace/fault_exit.h>

void fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs, unsigned long error_code,
		       unsigned long address)
{
	unsigned int access = 0;

	if (error_code & X86_PF_WRITE)
		access |= PERF_FAULT_ACCESS_WRITE;
	if (error_code & X86_PF_INSTR)
		access |= PERF_FAULT_ACCESS_EXEC;

	perf_fault_begin(fault, regs, address, access);
}

void fault_trace_end(struct perf_fault *fault, struct pt_regs *regs, unsigned long error_code)
{
	perf_fault_end(fault, regs);

	if (fault->access & PERF_FAULT_ACCESS_USER)
		trace_page_fault_user_exit(fault, error_code);
	else
		trace_page_fault_kernel_exit(fault, error_code);
}
