/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM exceptions

#if !defined(_ASM_X86_TRACE_FAULT_EXIT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _ASM_X86_TRACE_FAULT_EXIT_H

#include <linux/perf_fault.h>
#include <linux/tracepoint.h>

/* clang-format off */
/*
 * The counterparts of page_fault_user and page_fault_kernel. The error code
 * tells whether a kernel address is mapped, so these stay privileged too.
 */
DECLARE_EVENT_CLASS(x86_fault_exit,

	TP_PROTO(const struct perf_fault *fault, unsigned long error_code),

	TP_ARGS(fault, error_code),

	TP_STRUCT__entry(
		__field(unsigned long, address)
		__field(unsigned long, ip)
		__field(unsigned long, error_code)
		__field(u64, duration)
	),

	TP_fast_assign(
		__entry->address = fault->address;
		__entry->ip = fault->ip;
		__entry->error_code = error_code;
		__entry->duration = fault->duration;
	),

	TP_printk("address=%ps ip=%ps error_code=0x%lx duration=%llu",
		  (void *)__entry->address, (void *)__entry->ip,
		  __entry->error_code, __entry->duration)
);

DEFINE_EVENT_FN(x86_fault_exit, page_fault_user_exit,
	TP_PROTO(const struct perf_fault *fault, unsigned long error_code),
	TP_ARGS(fault, error_code),
	perf_fault_tracing_get, perf_fault_tracing_put
);

DEFINE_EVENT_FN(x86_fault_exit, page_fault_kernel_exit,
	TP_PROTO(const struct perf_fault *fault, unsigned long error_code),
	TP_ARGS(fault, error_code),
	perf_fault_tracing_get, perf_fault_tracing_put
);

#endif /* _ASM_X86_TRACE_FAULT_EXIT_H */

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH asm/trace
#define TRACE_INCLUDE_FILE fault_exit
/* clang-format on */
#include <trace/define_trace.h>
