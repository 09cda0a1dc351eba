/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _LINUX_PERF_FAULT_TYPES_H
#define _LINUX_PERF_FAULT_TYPES_H

#include <linux/types.h>

/**
 * struct perf_fault_notes - what is known about a task's innermost page fault
 * @causes: one bit for each enum perf_fault_cause that applies
 * @result: the enum perf_fault_result that holds if nothing more happens
 * @retries: how often handle_mm_fault() returned VM_FAULT_RETRY
 *
 * Only the task itself touches these. Outside a traced fault they mean nothing.
 */
struct perf_fault_notes {
	u16 causes;
	u16 result;
	u32 retries;
};

#endif /* _LINUX_PERF_FAULT_TYPES_H */
