/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM exceptions

#if !defined(_TRACE_EVENTS_MEMORY_INCIDENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_MEMORY_INCIDENT_H

#include <linux/perf_incident.h>
#include <linux/tracepoint.h>

/* clang-format off */
TRACE_DEFINE_ENUM(PERF_INCIDENT_POPULATE);
TRACE_DEFINE_ENUM(PERF_INCIDENT_FORK);
TRACE_DEFINE_ENUM(PERF_INCIDENT_THROTTLED);
TRACE_DEFINE_ENUM(PERF_INCIDENT_LOCK_HELD);
TRACE_DEFINE_ENUM(PERF_INCIDENT_UNMAP);
TRACE_DEFINE_ENUM(PERF_INCIDENT_DISCARD);
TRACE_DEFINE_ENUM(PERF_INCIDENT_IO_THROTTLED);

#define show_incident_kind(kind)				\
	__print_symbolic(kind,					\
		{ PERF_INCIDENT_POPULATE, "populate" },		\
		{ PERF_INCIDENT_FORK, "fork" },			\
		{ PERF_INCIDENT_THROTTLED, "throttled" },	\
		{ PERF_INCIDENT_LOCK_HELD, "lock-held" },	\
		{ PERF_INCIDENT_UNMAP, "unmap" },		\
		{ PERF_INCIDENT_DISCARD, "discard" },		\
		{ PERF_INCIDENT_IO_THROTTLED, "io-throttled" })

/* The layout is ABI. Every field is about the task itself, as user mode sees it. */
TRACE_EVENT(memory_incident,

	TP_PROTO(const struct perf_incident_record *record),

	TP_ARGS(record),

	TP_STRUCT__entry(
		__field(u32, kind)
		__field(s32, syscall)
		__field(u64, duration)
		__field(u64, faults)
		__field(u64, address)
		__field(u64, size)
	),

	TP_fast_assign(
		__entry->kind = record->kind;
		__entry->syscall = record->syscall;
		__entry->duration = record->duration;
		__entry->faults = record->faults;
		__entry->address = record->address;
		__entry->size = record->size;
	),

	TP_printk("kind=%s syscall=%d duration=%llu faults=%llu address=0x%llx size=%llu",
		  show_incident_kind(__entry->kind), __entry->syscall, __entry->duration,
		  __entry->faults, __entry->address, __entry->size)
);
/* clang-format on */

#endif /* _TRACE_EVENTS_MEMORY_INCIDENT_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE memory_incident
#include <trace/define_trace.h>
