/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KERNEL_EVENTS_FAULT_SAMPLE_H
#define _KERNEL_EVENTS_FAULT_SAMPLE_H

#include <linux/types.h>

struct perf_fault;
struct pt_regs;
struct trace_event_call;

/* Both run as tracepoint probes, with preemption disabled. */
void perf_fault_sample_entry(struct trace_event_call *call, const struct perf_fault *fault,
			     struct pt_regs *regs);
void perf_fault_sample_exit(struct trace_event_call *call, const struct perf_fault *fault,
			    struct pt_regs *regs, u64 count);

#endif /* _KERNEL_EVENTS_FAULT_SAMPLE_H */
