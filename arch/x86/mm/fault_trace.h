/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _X86_MM_FAULT_TRACE_H
#define _X86_MM_FAULT_TRACE_H

#include <linux/perf_fault.h>

/* Both or neither, as perf_fault_tracing() said when the fault began. */
void fault_trace_begin(struct perf_fault *fault, struct pt_regs *regs, unsigned long error_code,
		       unsigned long address);
void fault_trace_end(struct perf_fault *fault, struct pt_regs *regs, unsigned long error_code);

#endif /* _X86_MM_FAULT_TRACE_H */
