/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KERNEL_EVENTS_FAULT_SAMPLE_H
#define _KERNEL_EVENTS_FAULT_SAMPLE_H

#include <linux/perf_event.h>
#include <linux/perf_fault.h>
#include <linux/ptrace.h>
#include <linux/trace_events.h>

/* Ties a field of a tracepoint to the same in its uapi record. */
#define ASSERT_SAME_FIELD(class, record, field)                              \
	static_assert(offsetof(struct trace_event_raw_##class, field) ==     \
			      offsetof(record, field) &&                     \
		      sizeof_field(struct trace_event_raw_##class, field) == \
			      sizeof_field(record, field))

/* Users cannot open tracefs, so they find the IDs in sysfs and the layouts in the uapi header. */
#define PERF_FAULT_ID_ATTR(name)                                                                 \
	static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf) \
	{                                                                                        \
		return sysfs_emit(buf, "%d\n", event_##name.event.type);                         \
	}                                                                                        \
	static struct kobj_attribute name##_attr = __ATTR_RO(name)

#define PERF_FAULT_SYSFS_GROUP "perf_fault"

void perf_fault_fill_record(struct perf_fault_exit_record *record, const struct perf_fault *fault);

/*
 * Adds @count to each of this CPU's events whose threshold is above @duration.
 * Returns true if there is any other, which then needs a record. This and the
 * functions below run with preemption disabled.
 */
static __always_inline bool perf_fault_count_quick(struct trace_event_call *call, u64 duration,
						   struct pt_regs *regs, u64 count)
{
	bool wanted = false;
	struct perf_event *event;

	hlist_for_each_entry_rcu(event, this_cpu_ptr(call->perf_events), hlist_entry) {
		if (duration >= event->attr.config1) {
			wanted = true;
			continue;
		}
		if ((event->attr.exclude_user || event->attr.exclude_kernel) &&
		    (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel))
			continue;
		local64_add(count, &event->count);
	}
	return wanted;
}

void perf_fault_sample_entry(struct trace_event_call *call, const struct perf_fault *fault,
			     struct pt_regs *regs);
void perf_fault_sample_exit(struct trace_event_call *call, const struct perf_fault *fault,
			    struct pt_regs *regs, u64 count);
void perf_fault_sample_incident(struct trace_event_call *call,
				const struct perf_incident_record *record, struct pt_regs *regs);

#endif /* _KERNEL_EVENTS_FAULT_SAMPLE_H */
