// SPDX-License-Identifier: GPL-2.0-only
/*
 * Page-fault tracepoints: time a fault, and name its cause and its result.
 */
#include <linux/bitops.h>
#include <linux/init.h>
#include <linux/kobject.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/perf_fault.h>
#include <linux/ptrace.h>
#include <linux/rcupdate.h>
#include <linux/sysfs.h>
#include <linux/timekeeping.h>

#include "fault_sample.h"

#define CREATE_TRACE_POINTS
#include <trace/events/page_fault.h>

#define ENTRY_FIELD(field) \
	ASSERT_SAME_FIELD(page_fault_entry, struct perf_fault_entry_record, field)
#define EXIT_FIELD(field) ASSERT_SAME_FIELD(page_fault_ended, struct perf_fault_exit_record, field)

ENTRY_FIELD(address);
ENTRY_FIELD(ip);
ENTRY_FIELD(access);
EXIT_FIELD(address);
EXIT_FIELD(ip);
EXIT_FIELD(access);
EXIT_FIELD(retries);
EXIT_FIELD(duration);
EXIT_FIELD(cause);
EXIT_FIELD(result);
EXIT_FIELD(pages);
EXIT_FIELD(flags);
EXIT_FIELD(preempted_ns);
EXIT_FIELD(io_ns);
EXIT_FIELD(lock_ns);
EXIT_FIELD(userfault_ns);
EXIT_FIELD(reclaim_ns);
EXIT_FIELD(compaction_ns);
EXIT_FIELD(writeback_ns);
EXIT_FIELD(blocked_ns);
EXIT_FIELD(throttled_ns);
EXIT_FIELD(asleep_ns);
EXIT_FIELD(cgroup);
EXIT_FIELD(limiting_cgroup);
EXIT_FIELD(holder);
static_assert(sizeof(struct trace_event_raw_page_fault_ended) ==
		      sizeof(struct perf_fault_exit_record) ||
	      !IS_ENABLED(CONFIG_64BIT));

DEFINE_STATIC_KEY_FALSE(perf_fault_tracing_key);

/* Perf's events are fed directly, which spares a quick fault the call of a probe. */
static DEFINE_STATIC_KEY_FALSE(perf_wants_exit);
static DEFINE_STATIC_KEY_FALSE(perf_wants_time);

static DEFINE_MUTEX(tracing_mutex);
static unsigned int tracers;

/* A fault that began in an earlier epoch has missed its notes for a while. */
static unsigned int tracing_epoch;

int perf_fault_tracing_get(void)
{
	guard(mutex)(&tracing_mutex);
	if (!tracers++) {
		static_branch_enable(&perf_fault_tracing_key);
		WRITE_ONCE(tracing_epoch, tracing_epoch + 1);
	}
	return 0;
}

void perf_fault_tracing_put(void)
{
	guard(mutex)(&tracing_mutex);
	if (!--tracers)
		static_branch_disable(&perf_fault_tracing_key);
}

void perf_fault_note_unusual(vm_fault_t ret)
{
	struct perf_fault *fault = current->perf_fault;

	if (!fault)
		return;

	/* Any ->fault() that does I/O says so. A swap-in has its own, better note. */
	if (ret & VM_FAULT_MAJOR)
		fault->causes |= BIT(PERF_FAULT_CAUSE_FILE_READ);

	if (ret & VM_FAULT_RETRY) {
		/* Only a signal keeps the next attempt from overwriting this. */
		fault->result = PERF_FAULT_RESULT_INTERRUPTED;
		fault->retries++;
	} else if (ret & VM_FAULT_OOM) {
		fault->result = PERF_FAULT_RESULT_OOM;
	} else if (ret & VM_FAULT_SIGSEGV) {
		fault->result = PERF_FAULT_RESULT_SIGSEGV;
	} else if (ret & VM_FAULT_ERROR) {
		fault->result = PERF_FAULT_RESULT_SIGBUS;
	}
}

static __always_inline void perf_fault_start(struct perf_fault *fault)
{
	/* A fault that leaves its CPU trades the stopwatch for a time, as it starts to wait. */
	fault->start = ktime_stopwatch_start();

	/* From here on the scheduler adds waits, which thus lie within the duration. */
	barrier();
	current->perf_fault = fault;
}

/* The clock starts last, to leave the entry's consumers out of the duration. */
static noinline void perf_fault_announce(struct perf_fault *fault, struct pt_regs *regs)
{
	trace_page_fault_entry(fault, regs);
	perf_fault_start(fault);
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
	fault->access = user_mode(regs) ? access | PERF_FAULT_ACCESS_USER : access;
	fault->epoch = READ_ONCE(tracing_epoch);
	fault->notes = (typeof(fault->notes)){ .result = PERF_FAULT_RESULT_OTHER };

	/* A task's faults nest strictly. */
	fault->outer = current->perf_fault;

	if (trace_page_fault_entry_enabled())
		perf_fault_announce(fault, regs);
	else
		perf_fault_start(fault);
}

static __always_inline enum perf_fault_cause perf_fault_main_cause(unsigned int causes)
{
	static const u8 by_rank[] = {
		PERF_FAULT_CAUSE_USERFAULT,	PERF_FAULT_CAUSE_SWAP_IN,
		PERF_FAULT_CAUSE_FILE_READ,	PERF_FAULT_CAUSE_NUMA,
		PERF_FAULT_CAUSE_COPY_ON_WRITE, PERF_FAULT_CAUSE_HUGE_PAGE,
		PERF_FAULT_CAUSE_FILE_CACHED,	PERF_FAULT_CAUSE_FIRST_TOUCH,
	};

	if (likely(is_power_of_2(causes)))
		return __ffs(causes);
	for (int rank = 0; rank < ARRAY_SIZE(by_rank); rank++) {
		if (causes & BIT(by_rank[rank]))
			return by_rank[rank];
	}
	return PERF_FAULT_CAUSE_OTHER;
}

static __always_inline void perf_fault_conclude(struct perf_fault *fault)
{
	bool refused = fault->result == PERF_FAULT_RESULT_SIGSEGV ||
		       fault->result == PERF_FAULT_RESULT_SIGBUS;

	/* The kernel takes no signal and does not wait for the OOM killer. */
	if (!(fault->access & PERF_FAULT_ACCESS_USER) &&
	    (refused || fault->result == PERF_FAULT_RESULT_OOM)) {
		fault->result = PERF_FAULT_RESULT_FIXUP;
		refused = true;
	}

	fault->cause = refused ? PERF_FAULT_CAUSE_REFUSED : perf_fault_main_cause(fault->causes);
}

static void perf_fault_deliver(const struct perf_fault *fault, struct pt_regs *regs)
{
	if (static_branch_likely(&perf_wants_exit))
		perf_fault_sample_exit(&event_page_fault_exit, fault, regs, 1);
	if (static_branch_unlikely(&perf_wants_time))
		perf_fault_sample_exit(&event_page_fault_time, fault, regs, fault->duration);
	trace_page_fault_exit(fault, regs);
	trace_page_fault_time(fault, regs);
}

/* A fixup or an emulation has moved on. Samples belong to the instruction that faulted. */
static noinline void perf_fault_deliver_rewound(const struct perf_fault *fault,
						const struct pt_regs *regs)
{
	struct pt_regs rewound = *regs;

	instruction_pointer_set(&rewound, fault->ip);
	perf_fault_deliver(fault, &rewound);
}

static __always_inline void perf_fault_report(struct perf_fault *fault, struct pt_regs *regs,
					      bool only_to_exit)
{
	if (unlikely(fault->epoch != READ_ONCE(tracing_epoch)))
		return;

	perf_fault_conclude(fault);
	if (unlikely(instruction_pointer(regs) != fault->ip))
		perf_fault_deliver_rewound(fault, regs);
	else if (only_to_exit)
		perf_fault_sample_exit(&event_page_fault_exit, fault, regs, 1);
	else
		perf_fault_deliver(fault, regs);
}

/* Counts the fault where it is below the threshold. Returns true if anything needs its record. */
static __always_inline bool perf_fault_offer(struct trace_event_call *call, u64 duration,
					     struct pt_regs *regs, u64 count)
{
	return perf_fault_count_quick(call, duration, regs, count) || bpf_prog_array_valid(call);
}

static noinline void perf_fault_offer_to_all(struct perf_fault *fault, struct pt_regs *regs)
{
	bool wanted = trace_page_fault_exit_enabled() || trace_page_fault_time_enabled();
	u64 duration = fault->duration;

	if (static_branch_likely(&perf_wants_exit))
		wanted |= perf_fault_offer(&event_page_fault_exit, duration, regs, 1);
	if (static_branch_unlikely(&perf_wants_time))
		wanted |= perf_fault_offer(&event_page_fault_time, duration, regs, duration);
	if (wanted)
		perf_fault_report(fault, regs, false);
}

/**
 * perf_fault_end - finish tracing a page fault, however it ended
 * @fault: as given to perf_fault_begin()
 * @regs: as given to perf_fault_begin()
 *
 * The usual consumer is perf's page_fault_exit alone, which has a path of its own.
 */
void perf_fault_end(struct perf_fault *fault, struct pt_regs *regs)
{
	u64 duration;

	current->perf_fault = fault->outer;
	barrier();

	/* The fast clock can step back a little across a timekeeping update. */
	if (unlikely(fault->has_waited))
		duration = max_t(s64, ktime_get_mono_fast_ns() - fault->start, 0);
	else
		duration = ktime_stopwatch_ns(fault->start);
	fault->duration = duration;

	/* This keeps the lists of events from being freed; see perf_fault_reg_ended(). */
	preempt_disable_notrace();
	if (static_branch_unlikely(&perf_wants_time) || trace_page_fault_exit_enabled() ||
	    trace_page_fault_time_enabled())
		perf_fault_offer_to_all(fault, regs);
	else if (static_branch_likely(&perf_wants_exit) &&
		 perf_fault_offer(&event_page_fault_exit, duration, regs, 1))
		perf_fault_report(fault, regs, true);
	preempt_enable_notrace();
}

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
	.name = PERF_FAULT_SYSFS_GROUP,
	.attrs = perf_fault_attrs,
};

static int __init perf_fault_sysfs_init(void)
{
	return sysfs_create_group(kernel_kobj, &perf_fault_group);
}
subsys_initcall(perf_fault_sysfs_init);

static void perf_fault_probe_entry(void *call, const struct perf_fault *fault, struct pt_regs *regs)
{
	/* A tracepoint need not call its probes with preemption disabled. */
	guard(preempt_notrace)();
	perf_fault_sample_entry(call, fault, regs);
}

static int perf_fault_reg_ended(struct trace_event_call *call, enum trace_reg type, void *data)
{
	struct static_key_false *key =
		call == &event_page_fault_exit ? &perf_wants_exit : &perf_wants_time;

	switch (type) {
	case TRACE_REG_PERF_REGISTER:
		perf_fault_tracing_get();
		static_branch_enable(key);
		return 0;
	case TRACE_REG_PERF_UNREGISTER:
		static_branch_disable(key);
		/* The caller waits only for probes before it frees the lists of events. */
		synchronize_rcu();
		perf_fault_tracing_put();
		return 0;
	default:
		return trace_event_reg(call, type, data);
	}
}

/* An entry has no duration to hold against a threshold. */
static int perf_fault_check_entry(struct trace_event_call *call, struct perf_event *event)
{
	return event->attr.config1 ? -EINVAL : 0;
}

/*
 * Frequency mode adjusts the period to the last interval between samples. Fault
 * time comes in bursts of every size, so one sample would get most of the weight.
 */
static int perf_fault_check_time(struct trace_event_call *call, struct perf_event *event)
{
	return event->attr.freq && is_sampling_event(event) ? -EINVAL : 0;
}

static int __init perf_fault_events_init(void)
{
	/* The generated perf probes would sample the fault handler, not the faulting code. */
	event_class_page_fault_entry.perf_probe = perf_fault_probe_entry;
	event_class_page_fault_ended.reg = perf_fault_reg_ended;
	event_page_fault_entry.perf_perm = perf_fault_check_entry;
	event_page_fault_time.perf_perm = perf_fault_check_time;

	/* perf_event_paranoid still decides who may see kernel-mode faults. */
	event_page_fault_entry.flags |= TRACE_EVENT_FL_CAP_ANY;
	event_page_fault_exit.flags |= TRACE_EVENT_FL_CAP_ANY;
	event_page_fault_time.flags |= TRACE_EVENT_FL_CAP_ANY;
	return 0;
}
early_initcall(perf_fault_events_init);
