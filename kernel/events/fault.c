// SPDX-License-Identifier: GPL-2.0-only
/*
 * Page-fault tracepoints: time a fault, and name its cause and its result.
 */
#include <linux/bitops.h>
#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/perf_fault.h>
#include <linux/ptrace.h>
#include <linux/sysfs.h>
#include <linux/timekeeping.h>

#include "fault_sample.h"

#define CREATE_TRACE_POINTS
#include <trace/events/page_fault.h>

DEFINE_STATIC_KEY_FALSE(perf_fault_tracing_key);

int perf_fault_tracing_get(void)
{
	static_branch_inc(&perf_fault_tracing_key);
	return 0;
}

void perf_fault_tracing_put(void)
{
	static_branch_dec(&perf_fault_tracing_key);
}

void perf_fault_note_unusual(vm_fault_t ret)
{
	/* Any ->fault() that does I/O says so. A swap-in has its own, better note. */
	if (ret & VM_FAULT_MAJOR)
		perf_fault_note(PERF_FAULT_CAUSE_FILE_READ);

	if (ret & VM_FAULT_RETRY) {
		/* Only a signal keeps the next attempt from overwriting this. */
		perf_fault_note_result(PERF_FAULT_RESULT_INTERRUPTED);
		current->perf_fault.retries++;
	} else if (ret & VM_FAULT_OOM) {
		perf_fault_note_result(PERF_FAULT_RESULT_OOM);
	} else if (ret & VM_FAULT_SIGSEGV) {
		perf_fault_note_result(PERF_FAULT_RESULT_SIGSEGV);
	} else if (ret & VM_FAULT_ERROR) {
		perf_fault_note_result(PERF_FAULT_RESULT_SIGBUS);
	}
}

/**
 * perf_fault_begin - start to trace a page fault
 * @fault: storage that lasts until perf_fault_end()
 * @regs: the registers of the code that faulted
 * @address: the address that faulted
 * @access: PERF_FAULT_ACCESS_WRITE, PERF_FAULT_ACCESS_EXEC or 0
 *
 * Context: Any in which tracepoints work, NMI included.
 */
void perf_fault_begin(struct perf_fault *fault, struct pt_regs *regs, unsigned long address,
		      unsigned int access)
{
	fault->address = address;
	fault->ip = instruction_pointer(regs);
	fault->access = access | (user_mode(regs) ? PERF_FAULT_ACCESS_USER : 0);

	/* A task's faults nest strictly, so its stack can keep the outer notes. */
	fault->outer = current->perf_fault;

	trace_page_fault_entry(fault, regs);

	current->perf_fault = (struct perf_fault_notes){
		.causes = BIT(PERF_FAULT_CAUSE_OTHER),
		.result = PERF_FAULT_RESULT_OTHER,
	};

	/*
	 * Last, to leave the entry's consumers out of the duration. The fault
	 * may end on another CPU, which rules out local_clock().
	 */
	fault->start = ktime_get_mono_fast_ns();
}

static void perf_fault_conclude(struct perf_fault *fault, const struct perf_fault_notes *notes)
{
	bool refused = notes->result == PERF_FAULT_RESULT_SIGSEGV ||
		       notes->result == PERF_FAULT_RESULT_SIGBUS;

	fault->retries = notes->retries;
	fault->result = notes->result;

	/* The kernel takes no signal and does not wait for the OOM killer. */
	if (!(fault->access & PERF_FAULT_ACCESS_USER) &&
	    (refused || notes->result == PERF_FAULT_RESULT_OOM)) {
		fault->result = PERF_FAULT_RESULT_FIXUP;
		refused = true;
	}

	fault->cause = refused ? PERF_FAULT_CAUSE_REFUSED : __ffs(notes->causes);
}

static __always_inline void perf_fault_report(const struct perf_fault *fault, struct pt_regs *regs)
{
	trace_page_fault_exit(fault, regs);
	trace_page_fault_time(fault, regs);
}

/* A fixup or an emulation has moved on. Samples belong to the instruction that faulted. */
static noinline void perf_fault_report_rewound(const struct perf_fault *fault,
					       const struct pt_regs *regs)
{
	struct pt_regs rewound = *regs;

	instruction_pointer_set(&rewound, fault->ip);
	perf_fault_report(fault, &rewound);
}

/**
 * perf_fault_end - finish tracing a page fault, however it ended
 * @fault: as given to perf_fault_begin()
 * @regs: as given to perf_fault_begin()
 */
void perf_fault_end(struct perf_fault *fault, struct pt_regs *regs)
{
	s64 duration = ktime_get_mono_fast_ns() - fault->start;

	/* The fast clock can step back a little across a timekeeping update. */
	fault->duration = max_t(s64, duration, 0);
	perf_fault_conclude(fault, &current->perf_fault);

	if (likely(instruction_pointer(regs) == fault->ip))
		perf_fault_report(fault, regs);
	else
		perf_fault_report_rewound(fault, regs);

	current->perf_fault = fault->outer;
}

/* Users cannot open tracefs, so they find the IDs in sysfs and the layouts in the uapi header. */
#define PERF_FAULT_ID_ATTR(name)                                                                 \
	static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf) \
	{                                                                                        \
		return sysfs_emit(buf, "%d\n", event_##name.event.type);                         \
	}                                                                                        \
	static struct kobj_attribute name##_attr = __ATTR_RO(name)

PERF_FAULT_ID_ATTR(page_fault_entry);
PERF_FAULT_ID_ATTR(page_fault_exit);
PERF_FAULT_ID_ATTR(page_fault_time);

static struct attribute *perf_fault_attrs[] = {
	&page_fault_entry_attr.attr,
	&page_fault_exit_attr.attr,
	&page_fault_time_attr.attr,
	NULL,
};

static const struct attribute_group perf_fault_group = {
	.name = "perf_fault",
	.attrs = perf_fault_attrs,
};

static int __init perf_fault_sysfs_init(void)
{
	return sysfs_create_group(kernel_kobj, &perf_fault_group);
}
subsys_initcall(perf_fault_sysfs_init);

static void perf_fault_probe_entry(void *call, const struct perf_fault *fault, struct pt_regs *regs)
{
	perf_fault_sample_entry(call, fault, regs);
}

static void perf_fault_probe_ended(void *call, const struct perf_fault *fault, struct pt_regs *regs)
{
	perf_fault_sample_exit(call, fault, regs,
			       call == &event_page_fault_time ? fault->duration : 1);
}

static int __init perf_fault_events_init(void)
{
	/* The generated perf probes would sample the fault handler, not the faulting code. */
	event_class_page_fault_entry.perf_probe = perf_fault_probe_entry;
	event_class_page_fault_ended.perf_probe = perf_fault_probe_ended;

	/* perf_event_paranoid still decides who may see kernel-mode faults. */
	event_page_fault_entry.flags |= TRACE_EVENT_FL_CAP_ANY;
	event_page_fault_exit.flags |= TRACE_EVENT_FL_CAP_ANY;
	event_page_fault_time.flags |= TRACE_EVENT_FL_CAP_ANY;
	return 0;
}
early_initcall(perf_fault_events_init);
