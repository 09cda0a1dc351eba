// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory_incident tracepoint. Its samples have the task's user registers,
 * so they show the call that led to the incident and nothing of the kernel.
 */
#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/perf_incident.h>
#include <linux/sched/task_stack.h>
#include <linux/sysfs.h>
#include <linux/timekeeping.h>

#include <asm/syscall.h>

#include "fault_sample.h"

#define CREATE_TRACE_POINTS
#include <trace/events/memory_incident.h>

#define INCIDENT_FIELD(field) ASSERT_SAME_FIELD(memory_incident, struct perf_incident_record, field)

INCIDENT_FIELD(kind);
INCIDENT_FIELD(syscall);
INCIDENT_FIELD(duration);
INCIDENT_FIELD(faults);
INCIDENT_FIELD(address);
INCIDENT_FIELD(size);

/* A worker of the kernel's has no user registers to show. */
void perf_incident_report(struct perf_incident_record *record)
{
	if (!current->mm || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return;

	record->syscall = syscall_get_nr(current, task_pt_regs(current));
	trace_memory_incident(record);
}

/* What process_madvise() does to another process is not for this one's reader to see. */
void __perf_incident_release(enum perf_incident_kind kind, struct mm_struct *mm,
			     unsigned long start, unsigned long end)
{
	struct perf_incident_record record = { .kind = kind,
					       .address = start,
					       .size = end - start };

	if (mm == current->mm)
		perf_incident_report(&record);
}

struct perf_stall perf_stall_begin(enum perf_incident_kind kind)
{
	return (struct perf_stall){
		.start = ktime_get_ns(),
		.earlier_ns = current->perf_stalled_ns,
		.earlier_faults = current->min_flt + current->maj_flt,
		.kind = kind,
	};
}

/* A populate or a fork can be throttled, and then leaves that time to the inner stall. */
void perf_stall_end(const struct perf_stall *stall)
{
	u64 inner_ns = current->perf_stalled_ns - stall->earlier_ns;
	struct perf_incident_record record = {
		.kind = stall->kind,
		.duration = ktime_get_ns() - stall->start - inner_ns,
		.faults = current->min_flt + current->maj_flt - stall->earlier_faults,
	};

	current->perf_stalled_ns += record.duration;
	perf_incident_report(&record);
}

static void perf_incident_probe(void *call, const struct perf_incident_record *record)
{
	struct pt_regs *regs = task_pt_regs(current);

	/* A tracepoint need not call its probes with preemption disabled. */
	guard(preempt_notrace)();
	if (perf_fault_count_quick(call, record->duration, regs, 1) || bpf_prog_array_valid(call))
		perf_fault_sample_incident(call, record, regs);
}

static int __init perf_incident_event_init(void)
{
	event_class_memory_incident.perf_probe = perf_incident_probe;
	event_memory_incident.flags |= TRACE_EVENT_FL_CAP_ANY;
	return 0;
}
early_initcall(perf_incident_event_init);

PERF_FAULT_ID_ATTR(memory_incident);

static int __init perf_incident_sysfs_init(void)
{
	return sysfs_add_file_to_group(kernel_kobj, &memory_incident_attr.attr,
				       PERF_FAULT_SYSFS_GROUP);
}
fs_initcall(perf_incident_sysfs_init);
