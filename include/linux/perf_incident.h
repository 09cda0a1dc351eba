/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks for the memory_incident tracepoint. An incident is something other than
 * a page fault that bears on faults: a stall that takes their place, a lock that
 * they wait for, or memory being given back that they will have to fill again.
 */
#ifndef _LINUX_PERF_INCIDENT_H
#define _LINUX_PERF_INCIDENT_H

#include <linux/cleanup.h>
#include <linux/compiler.h>
#include <linux/tracepoint-defs.h>
#include <linux/types.h>
#include <uapi/linux/perf_fault.h>

struct mm_struct;

#ifdef CONFIG_PERF_FAULT_EVENTS
DECLARE_TRACEPOINT(memory_incident);
#define perf_incident_tracing() tracepoint_enabled(memory_incident)
#else
#define perf_incident_tracing() false
#endif

/**
 * struct perf_stall - a stall that is being timed
 * @start: when it began, or 0 if it is not traced
 * @earlier_ns: the task's time in stalls by then
 * @earlier_faults: its faults by then
 * @kind: what it is for
 */
struct perf_stall {
	u64 start;
	u64 earlier_ns;
	unsigned long earlier_faults;
	enum perf_incident_kind kind;
};

struct perf_stall perf_stall_begin(enum perf_incident_kind kind);
void perf_stall_end(const struct perf_stall *stall);
void perf_incident_report(struct perf_incident_record *record);
void __perf_incident_release(enum perf_incident_kind kind, struct mm_struct *mm,
			     unsigned long start, unsigned long end);

static __always_inline void perf_stall_leave(const struct perf_stall *stall)
{
	if (IS_ENABLED(CONFIG_PERF_FAULT_EVENTS) && stall->start)
		perf_stall_end(stall);
}

/* clang-format off */
DEFINE_CLASS(perf_stall, struct perf_stall, perf_stall_leave(&_T),
	     perf_incident_tracing() ? perf_stall_begin(kind) : (struct perf_stall){},
	     enum perf_incident_kind kind)
/* clang-format on */

/* Times the rest of the scope as a stall of this kind. */
#define perf_stalling(kind) CLASS(perf_stall, __UNIQUE_ID(stall))(PERF_INCIDENT_##kind)

static inline void perf_incident_release(enum perf_incident_kind kind, struct mm_struct *mm,
					 unsigned long start, unsigned long end)
{
	if (perf_incident_tracing())
		__perf_incident_release(kind, mm, start, end);
}

#endif /* _LINUX_PERF_INCIDENT_H */
