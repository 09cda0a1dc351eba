/* SPDX-License-Identifier: GPL-2.0-only */
/* One page fault, from its beginning to its end. */
#ifndef FAULTLINE_FAULTS_SOURCE_FAULT_H
#define FAULTLINE_FAULTS_SOURCE_FAULT_H

#include <linux/perf_fault.h>

#include "faults/memory/region.h"
#include "host/tracepoint_names.h"
#include "process/thread.h"

/* These causes follow the kernel's, which are in enum perf_fault_cause. */
enum {
	CAUSE_UNKNOWN = PERF_FAULT_CAUSE_OTHER + 1,

	/* These hold until the facts show whether the machine swapped, or took NUMA faults. */
	CAUSE_SWAP_IN_IF_ANY,
	CAUSE_FILE_READ_UNLESS_SWAP,
	CAUSE_COPY_UNLESS_NUMA,
	CAUSES
};

struct off_cpu_time {
	bool known;
	u64 blocked_ns; /* from going to sleep until running again */
	u64 preempted_ns;
};

/* The index is an enum stall_kind. A stall overlaps the times on and off the CPU. */
struct stall_time {
	bool known[STALL_KINDS];
	u64 ns[STALL_KINDS];
};

struct fault_stack_id {
	u32 id; /* STACK_EMPTY if none was taken or kept */
	bool truncated;
};

struct fault {
	u64 number; /* counts up in the order in which the meter gives faults */
	u64 start, duration_ns;
	struct off_cpu_time off_cpu;
	struct stall_time stalls;
	struct thread thread; /* as it was then; it has no space */
	u64 address;
	u32 frame;
	struct fault_stack_id stack;
	u8 cause;
	u8 result; /* enum perf_fault_result */
	bool in_kernel;

	struct region *region;
	const char *mapping_name; /* NULL if no mapping is known */
	u64 mapping_offset; /* of the address, if the mapping is a file's */
	bool in_code; /* the mapping is executable */
};

#endif /* FAULTLINE_FAULTS_SOURCE_FAULT_H */
