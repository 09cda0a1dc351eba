/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The arm64 side of the page-fault tracepoints.
 */
#ifndef _ARM64_MM_FAULT_TRACE_H
#define _ARM64_MM_FAULT_TRACE_H

#include <linux/perf_fault.h>

#include <asm/esr.h>

/* Alignment faults, tag check faults and external aborts are not about page tables. */
static inline bool esr_is_page_fault(unsigned long esr)
{
	return esr_fsc_is_translation_fault(esr) || esr_fsc_is_access_flag_fault(esr) ||
	       esr_fsc_is_permission_fault(esr);
}

/* If this returns true, the abort is a traced page fault and needs perf_fault_end(). */
static __always_inline bool fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs,
					      unsigned long addr, unsigned long esr, bool write)
{
	unsigned int access = 0;

	if (!perf_fault_tracing() || !esr_is_page_fault(esr))
		return false;

	if (!esr_is_data_abort(esr))
		access = PERF_FAULT_ACCESS_EXEC;
	else if (write)
		access = PERF_FAULT_ACCESS_WRITE;

	perf_fault_begin(fault, regs, addr, access);
	return true;
}

#endif /* _ARM64_MM_FAULT_TRACE_H */
