/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM exceptions

#if !defined(_TRACE_EVENTS_PAGE_FAULT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_PAGE_FAULT_H

#include <linux/perf_fault.h>
#include <linux/tracepoint.h>

/* clang-format off */
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_WRITE);
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_EXEC);
TRACE_DEFINE_ENUM(PERF_FAULT_ACCESS_USER);

TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_REFUSED);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_USERFAULT);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_SWAP_IN);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_FILE_READ);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_NUMA);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_COPY_ON_WRITE);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_HUGE_PAGE);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_FILE_CACHED);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_FIRST_TOUCH);
TRACE_DEFINE_ENUM(PERF_FAULT_CAUSE_OTHER);

TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_MINOR);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_MAJOR);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_SIGSEGV);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_SIGBUS);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_FIXUP);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_INTERRUPTED);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_OOM);
TRACE_DEFINE_ENUM(PERF_FAULT_RESULT_OTHER);

#define show_fault_access(access)					\
	__print_symbolic(access,					\
		{ 0,				"kernel-read" },	\
		{ PERF_FAULT_ACCESS_WRITE,	"kernel-write" },	\
		{ PERF_FAULT_ACCESS_EXEC,	"kernel-exec" },	\
		{ PERF_FAULT_ACCESS_USER,	"user-read" },		\
		{ PERF_FAULT_ACCESS_USER |				\
		  PERF_FAULT_ACCESS_WRITE,	"user-write" },		\
		{ PERF_FAULT_ACCESS_USER |				\
		  PERF_FAULT_ACCESS_EXEC,	"user-exec" })

#define show_fault_cause(cause)						\
	__print_symbolic(cause,						\
		{ PERF_FAULT_CAUSE_REFUSED,	  "refused" },		\
		{ PERF_FAULT_CAUSE_USERFAULT,	  "userfault" },	\
		{ PERF_FAULT_CAUSE_SWAP_IN,	  "swap-in" },		\
		{ PERF_FAULT_CAUSE_FILE_READ,	  "file-read" },	\
		{ PERF_FAULT_CAUSE_NUMA,	  "numa" },		\
		{ PERF_FAULT_CAUSE_COPY_ON_WRITE, "copy-on-write" },	\
		{ PERF_FAULT_CAUSE_HUGE_PAGE,	  "huge-page" },	\
		{ PERF_FAULT_CAUSE_FILE_CACHED,	  "file-cached" },	\
		{ PERF_FAULT_CAUSE_FIRST_TOUCH,	  "first-touch" },	\
		{ PERF_FAULT_CAUSE_OTHER,	  "other" })

#define show_fault_result(result)					\
	__print_symbolic(result,					\
		{ PERF_FAULT_RESULT_MINOR,	 "minor" },		\
		{ PERF_FAULT_RESULT_MAJOR,	 "major" },		\
		{ PERF_FAULT_RESULT_SIGSEGV,	 "sigsegv" },		\
		{ PERF_FAULT_RESULT_SIGBUS,	 "sigbus" },		\
		{ PERF_FAULT_RESULT_FIXUP,	 "fixup" },		\
		{ PERF_FAULT_RESULT_INTERRUPTED, "interrupted" },	\
		{ PERF_FAULT_RESULT_OOM,	 "oom" },		\
		{ PERF_FAULT_RESULT_OTHER,	 "other" })

/*
 * The layouts are ABI: fault.c holds them to <uapi/linux/perf_fault.h>. The
 * fields that are zero for most faults are not printed. Users without privilege
 * read and filter on every field, so none may depend on what is mapped at a
 * kernel address, as a hardware error code does.
 */
TRACE_EVENT_FN(page_fault_entry,

	TP_PROTO(const struct perf_fault *fault, struct pt_regs *regs),

	TP_ARGS(fault, regs),

	TP_STRUCT__entry(
		__field(u64, address)
		__field(u64, ip)
		__field(u32, access)
	),

	TP_fast_assign(
		__entry->address = fault->address;
		__entry->ip = fault->ip;
		__entry->access = fault->access;
	),

	TP_printk("address=0x%llx ip=0x%llx access=%s",
		  __entry->address, __entry->ip,
		  show_fault_access(__entry->access)),

	perf_fault_tracing_get, perf_fault_tracing_put
);

DECLARE_EVENT_CLASS(page_fault_ended,

	TP_PROTO(const struct perf_fault *fault, struct pt_regs *regs),

	TP_ARGS(fault, regs),

	TP_STRUCT__entry(
		__field(u64, address)
		__field(u64, ip)
		__field(u32, access)
		__field(u32, retries)
		__field(u64, duration)
		__field(u32, cause)
		__field(u32, result)
		__field(u32, pages)
		__field(u32, flags)
		__field(u64, preempted_ns)
		__field(u64, io_ns)
		__field(u64, lock_ns)
		__field(u64, userfault_ns)
		__field(u64, reclaim_ns)
		__field(u64, compaction_ns)
		__field(u64, writeback_ns)
		__field(u64, blocked_ns)
		__field(u64, throttled_ns)
		__field(u64, asleep_ns)
		__field(u64, cgroup)
		__field(u64, limiting_cgroup)
		__field(s32, holder)
	),

	TP_fast_assign(
		perf_fault_fill_record((struct perf_fault_exit_record *)__entry, fault);
	),

	TP_printk("address=0x%llx ip=0x%llx access=%s duration=%llu cause=%s result=%s retries=%u",
		  __entry->address, __entry->ip,
		  show_fault_access(__entry->access), __entry->duration,
		  show_fault_cause(__entry->cause),
		  show_fault_result(__entry->result), __entry->retries)
);

DEFINE_EVENT_FN(page_fault_ended, page_fault_exit,
	TP_PROTO(const struct perf_fault *fault, struct pt_regs *regs),
	TP_ARGS(fault, regs),
	perf_fault_tracing_get, perf_fault_tracing_put
);

/* As page_fault_exit, but perf counts its nanoseconds instead of its hits. */
DEFINE_EVENT_FN(page_fault_ended, page_fault_time,
	TP_PROTO(const struct perf_fault *fault, struct pt_regs *regs),
	TP_ARGS(fault, regs),
	perf_fault_tracing_get, perf_fault_tracing_put
);
/* clang-format on */

#endif /* _TRACE_EVENTS_PAGE_FAULT_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE page_fault
#include <trace/define_trace.h>
