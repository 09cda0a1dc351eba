// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deliver the page-fault tracepoints to perf events.
 *
 * This differs from perf_tp_event() in that a sample has the registers of the
 * faulting code, an address and a weight, and in that exclude_user counts.
 * Most faults fail a duration filter, so all that can wait for a match does.
 */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/uaccess.h>

#include "fault_sample.h"
#include "internal.h"

/* Raw data ends on a u64 boundary, counting the u32 size in front of it. */
#define RAW_SIZE(record) (sizeof(record) + sizeof(u32))

/* One fault that spans many periods of page_fault_time gives at most so many samples. */
#define MAX_SAMPLES 32

/**
 * struct occurrence - one hit of a tracepoint
 * @raw: its record
 * @regs: the registers of the code that it is about
 * @address: for PERF_SAMPLE_ADDR
 * @duration: for PERF_SAMPLE_WEIGHT, and for the events' thresholds
 * @count: what it adds to an event
 */
struct occurrence {
	struct perf_raw_record raw;
	struct pt_regs *regs;
	unsigned long address;
	u64 duration;
	u64 count;
};

static bool is_user_address(unsigned long address)
{
	return access_ok((const void __user *)address, 1);
}

/*
 * User code can fault on any address it likes, and jump to any. The page size
 * there would tell it where the kernel is mapped.
 */
static void hide_kernel_page_sizes(struct perf_sample_data *data, const struct occurrence *hit)
{
	if (!is_user_address(hit->address)) {
		data->data_page_size = 0;
		data->sample_flags |= PERF_SAMPLE_DATA_PAGE_SIZE;
	}
	if (!is_user_address(instruction_pointer(hit->regs))) {
		data->code_page_size = 0;
		data->sample_flags |= PERF_SAMPLE_CODE_PAGE_SIZE;
	}
}

static void save_weight(struct perf_sample_data *data, struct perf_event *event, u64 weight)
{
	if (event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		data->weight.full = 0;
		data->weight.var1_dw = min_t(u64, weight, U32_MAX);
	} else {
		data->weight.full = weight;
	}
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
}

/*
 * Without PERF_SAMPLE_PERIOD, the core writes a sample for each period in
 * @count, with interrupts off. Count here what would be too much, and return
 * the rest. A period of 1 means every hit, as it does for other tracepoints.
 */
static u64 limit_samples(struct perf_event *event, u64 count)
{
	u64 period = event->hw.sample_period, periods, sampled;

	if (count == 1 || !is_sampling_event(event) || event->attr.sample_type & PERF_SAMPLE_PERIOD)
		return count;

	periods = div64_u64(count, period);
	if (period > 1 && periods <= MAX_SAMPLES)
		return count;

	sampled = period == 1 ? 1 : count - (periods - MAX_SAMPLES) * period;
	local64_add(count - sampled, &event->count);
	if (period > 1)
		perf_log_lost_samples(event, periods - MAX_SAMPLES);
	return sampled;
}

/* Not inlined, so that a fault that no event wants does not pay for @data. */
static noinline void sample_event(struct perf_event *event, struct occurrence *hit)
{
	struct perf_sample_data data;
	int rctx;

	/* Reading a user stack for a sample can fault in its turn. */
	rctx = perf_swevent_get_recursion_context();
	if (rctx < 0)
		return;

	perf_sample_data_init(&data, hit->address, 0);
	perf_sample_save_raw_data(&data, event, &hit->raw);
	save_weight(&data, event, hit->duration);
	if (user_mode(hit->regs))
		hide_kernel_page_sizes(&data, hit);
	perf_swevent_event(event, limit_samples(event, hit->count), &data, hit->regs);

	perf_swevent_put_recursion_context(rctx);
}

/* False if a BPF program on the tracepoint vetoes the record. */
static bool run_bpf(struct trace_event_call *call, const struct occurrence *hit)
{
	if (!bpf_prog_array_valid(call))
		return true;

	/* BPF's helpers look for the registers in place of the common fields. */
	memcpy(hit->raw.frag.data, &hit->regs, sizeof(hit->regs));
	return trace_call_bpf(call, hit->raw.frag.data);
}

static noinline pid_t thread_id_for(const struct perf_event *event, pid_t global_id)
{
	guard(rcu)();
	return pid_nr_ns(find_pid_ns(global_id, &init_pid_ns), (event->parent ?: event)->ns);
}

/* @holder is a field of the record with a thread's global ID, which each reader gets as its own. */
static __always_inline void sample_events(struct trace_event_call *call, struct occurrence *hit,
					  s32 *holder)
{
	pid_t global_id = holder ? *holder : 0;
	struct perf_event *event;

	if (!run_bpf(call, hit))
		return;

	tracing_generic_entry_update(hit->raw.frag.data, call->event.type, tracing_gen_ctx());

	hlist_for_each_entry_rcu(event, this_cpu_ptr(call->perf_events), hlist_entry) {
		if (hit->duration < event->attr.config1 ||
		    (event->attr.exclude_user && user_mode(hit->regs)))
			continue;
		if (unlikely(global_id))
			*holder = thread_id_for(event, global_id);
		if (perf_tp_event_match(event, &hit->raw, hit->regs))
			sample_event(event, hit);
	}
}

void perf_fault_sample_entry(struct trace_event_call *call, const struct perf_fault *fault,
			     struct pt_regs *regs)
{
	struct {
		struct perf_fault_entry_record record;
		u32 padding;
	} buf = {
		.record.address = fault->address,
		.record.ip = fault->ip,
		.record.access = fault->access,
	};
	struct occurrence hit = {
		.raw.frag = { .size = RAW_SIZE(buf.record), .data = &buf },
		.regs = regs,
		.address = fault->address,
		.count = 1,
	};

	sample_events(call, &hit, NULL);
}

/* Preemption is disabled, which is as good as rcu_read_lock(). */
static u64 current_cgroup_id(void)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_css_set_check(current, rcu_read_lock_sched_held())->dfl_cgrp);
#else
	return 0;
#endif
}

static __always_inline void fill_waits(struct perf_fault_exit_record *record,
				       const struct perf_fault_waits *waits)
{
	record->preempted_ns = waits->ns[PERF_FAULT_WAIT_PREEMPTED];
	record->io_ns = waits->ns[PERF_FAULT_WAIT_IO];
	record->lock_ns = waits->ns[PERF_FAULT_WAIT_LOCK];
	record->userfault_ns = waits->ns[PERF_FAULT_WAIT_USERFAULT];
	record->reclaim_ns = waits->ns[PERF_FAULT_WAIT_RECLAIM];
	record->compaction_ns = waits->ns[PERF_FAULT_WAIT_COMPACTION];
	record->writeback_ns = waits->ns[PERF_FAULT_WAIT_WRITEBACK];
	record->blocked_ns = waits->ns[PERF_FAULT_WAIT_BLOCKED];
	record->throttled_ns = waits->ns[PERF_FAULT_WAIT_THROTTLED];
	record->asleep_ns = waits->asleep_ns;
	record->limiting_cgroup = waits->limiting_cgroup;
	record->holder = waits->holder;
}

/* This sets every byte after the common fields. */
static __always_inline void fill_record(struct perf_fault_exit_record *record,
					const struct perf_fault *fault)
{
	static const struct perf_fault_waits no_waits;

	record->address = fault->address;
	record->ip = fault->ip;
	record->access = fault->access;
	record->retries = fault->retries;
	record->duration = fault->duration;
	record->cause = fault->cause;
	record->result = fault->result;
	record->pages = fault->pages;
	record->flags = fault->flags;
	record->cgroup = current_cgroup_id();
	record->reserved = 0;
	if (unlikely(fault->has_waited))
		fill_waits(record, &fault->waits);
	else
		fill_waits(record, &no_waits);
}

/* A new field needs a value above. */
static_assert(sizeof(struct perf_fault_exit_record) == 160);

void perf_fault_fill_record(struct perf_fault_exit_record *record, const struct perf_fault *fault)
{
	fill_record(record, fault);
}

void perf_fault_sample_exit(struct trace_event_call *call, const struct perf_fault *fault,
			    struct pt_regs *regs, u64 count)
{
	struct {
		struct perf_fault_exit_record record;
		u32 padding;
	} buf __uninitialized;
	struct occurrence hit __uninitialized;

	fill_record(&buf.record, fault);
	buf.padding = 0;

	hit.raw =
		(struct perf_raw_record){ .frag = { .size = RAW_SIZE(buf.record), .data = &buf } };
	hit.regs = regs;
	hit.address = fault->address;
	hit.duration = fault->duration;
	hit.count = count;
	sample_events(call, &hit, &buf.record.holder);
}

void perf_fault_sample_incident(struct trace_event_call *call,
				const struct perf_incident_record *record, struct pt_regs *regs)
{
	struct {
		struct perf_incident_record record;
		u32 padding;
	} buf = { *record };
	struct occurrence hit = {
		.raw.frag = { .size = RAW_SIZE(buf.record), .data = &buf },
		.regs = regs,
		.address = record->address,
		.duration = record->duration,
		.count = 1,
	};

	sample_events(call, &hit, NULL);
}
