// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deliver the page-fault tracepoints to perf events.
 *
 * This differs from perf_tp_event() in that a sample has the registers of the
 * faulting code, an address and a weight, and in that exclude_user counts.
 * Most faults fail a duration filter, so all that can wait for a match does.
 */
#include <linux/perf_event.h>
#include <linux/perf_fault.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "fault_sample.h"
#include "internal.h"

/* Raw data ends on a u64 boundary, counting the u32 size in front of it. */
#define RAW_SIZE(record) (sizeof(record) + sizeof(u32))

/* An entry record is an exit record cut short, with its tail left at zero. */
struct fault_raw {
	struct perf_fault_exit_record record;
	u32 padding;
};

/* A new field needs a value in perf_fault_sample_exit(). */
static_assert(sizeof(struct perf_fault_exit_record) == 48);

static bool is_user_address(unsigned long address)
{
	return access_ok((const void __user *)address, 1);
}

/*
 * User code can fault on any address it likes, and jump to any. The page size
 * there would tell it where the kernel is mapped.
 */
static void hide_kernel_page_sizes(struct perf_sample_data *data, const struct perf_fault *fault)
{
	if (!is_user_address(fault->address)) {
		data->data_page_size = 0;
		data->sample_flags |= PERF_SAMPLE_DATA_PAGE_SIZE;
	}
	if (!is_user_address(fault->ip)) {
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

/* Not inlined, so that a fault that no event wants does not pay for @data. */
static noinline void sample_event(struct perf_event *event, const struct perf_fault *fault,
				  struct pt_regs *regs, struct perf_raw_record *raw, u64 count)
{
	const struct perf_fault_exit_record *record = raw->frag.data;
	struct perf_sample_data data;
	int rctx;

	/* Reading a user stack for a sample can fault in its turn. */
	rctx = perf_swevent_get_recursion_context();
	if (rctx < 0)
		return;

	perf_sample_data_init(&data, fault->address, 0);
	perf_sample_save_raw_data(&data, event, raw);
	save_weight(&data, event, record->duration);
	if (user_mode(regs))
		hide_kernel_page_sizes(&data, fault);
	perf_swevent_event(event, count, &data, regs);

	perf_swevent_put_recursion_context(rctx);
}

/* False if a BPF program on the tracepoint vetoes the record. */
static bool run_bpf(struct trace_event_call *call, struct fault_raw *buf, struct pt_regs *regs)
{
	if (!bpf_prog_array_valid(call))
		return true;

	/* BPF's helpers look for the registers in place of the common fields. */
	memcpy(&buf->record.common, &regs, sizeof(regs));
	return trace_call_bpf(call, buf);
}

static __always_inline void sample_events(struct trace_event_call *call,
					  const struct perf_fault *fault, struct pt_regs *regs,
					  struct fault_raw *buf, u32 size, u64 count)
{
	struct hlist_head *head = this_cpu_ptr(call->perf_events);
	struct perf_raw_record raw = { .frag = { .size = size, .data = buf } };
	struct perf_event *event;

	if (!run_bpf(call, buf, regs) || hlist_empty(head))
		return;

	tracing_generic_entry_update((struct trace_entry *)buf, call->event.type,
				     tracing_gen_ctx());

	hlist_for_each_entry_rcu(event, head, hlist_entry) {
		if (event->attr.exclude_user && user_mode(regs))
			continue;
		if (perf_tp_event_match(event, &raw, regs))
			sample_event(event, fault, regs, &raw, count);
	}
}

void perf_fault_sample_entry(struct trace_event_call *call, const struct perf_fault *fault,
			     struct pt_regs *regs)
{
	struct fault_raw buf = {
		.record.address = fault->address,
		.record.ip = fault->ip,
		.record.access = fault->access,
	};

	sample_events(call, fault, regs, &buf, RAW_SIZE(struct perf_fault_entry_record), 1);
}

void perf_fault_sample_exit(struct trace_event_call *call, const struct perf_fault *fault,
			    struct pt_regs *regs, u64 count)
{
	/* Every byte that leaves is set here or with the common fields. */
	struct fault_raw buf __uninitialized;

	buf.record.address = fault->address;
	buf.record.ip = fault->ip;
	buf.record.access = fault->access;
	buf.record.retries = fault->retries;
	buf.record.duration = fault->duration;
	buf.record.cause = fault->cause;
	buf.record.result = fault->result;
	buf.padding = 0;

	sample_events(call, fault, regs, &buf, RAW_SIZE(struct perf_fault_exit_record), count);
}
