// SPDX-License-Identifier: GPL-2.0-only
/*
 * The x86 side of the page-fault tracepoints.
 */
#include <linux/perf_fault.h>

#include "fault_trace.h"

#define CREATE_TRACE_POINTS
#include <asm/trace/fault_exit.h>

void fault_trace_exits(const struct perf_fault *fault, unsigned long error_code)
{
	if (fault->access & PERF_FAULT_ACCESS_USER)
		trace_page_fault_user_exit(fault, error_code);
	else
		trace_page_fault_kernel_exit(fault, error_code);
}
