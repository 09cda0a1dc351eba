/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM powerpc

#if !defined(_TRACE_POWERPC_HASH_REFILL_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_POWERPC_HASH_REFILL_H

#include <linux/ptrace.h>
#include <linux/tracepoint.h>
#include <uapi/linux/perf_fault.h>

/* clang-format off */
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_WRITE);
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_EXEC);
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_USER);

/*
 * The hash table lacked a translation that Linux's page tables had. The fields
 * mean what they do in exceptions:page_fault_exit. @duration is negative if
 * the fast clock stepped back across a timekeeping update.
 */
TRACE_EVENT(hash_refill,

	TP_PROTO(struct pt_regs *regs, unsigned int access, s64 duration),

	TP_ARGS(regs, access, duration),

	TP_STRUCT__entry(
		__field(u64, address)
		__field(u64, ip)
		__field(u64, duration)
		__field(u32, access)
	),

	TP_fast_assign(
		__entry->address = regs->dar;
		__entry->ip = instruction_pointer(regs);
		__entry->duration = max(duration, 0);
		__entry->access = access | (user_mode(regs) ? PERF_FAULT_ACCESS_USER : 0);
	),

	TP_printk("address=0x%llx ip=0x%llx access=%s-%s duration=%llu",
		  __entry->address, __entry->ip,
		  __entry->access & PERF_FAULT_ACCESS_USER ? "user" : "kernel",
		  __entry->access & PERF_FAULT_ACCESS_EXEC ? "exec" :
		  __entry->access & PERF_FAULT_ACCESS_WRITE ? "write" : "read",
		  __entry->duration)
);
/* clang-format on */

#endif /* _TRACE_POWERPC_HASH_REFILL_H */

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH asm
#define TRACE_INCLUDE_FILE trace_hash_refill
#include <trace/define_trace.h>
