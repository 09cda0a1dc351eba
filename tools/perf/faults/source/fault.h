/* SPDX-License-Identifier: GPL-2.0-only */
/* One page fault, from its beginning to its end. */
#ifndef FAULTLINE_FAULTS_SOURCE_FAULT_H
#define FAULTLINE_FAULTS_SOURCE_FAULT_H

#include <linux/perf_fault.h>

#include "faults/memory/region.h"
#include "host/tracepoint_names.h"

/* The kernel's causes, and then ours. */
enum {
	CAUSE_UNKNOWN = PERF_FAULT_CAUSE_OTHER + 1,

	/* Until the end of the run shows whether the machine swapped, or took NUMA faults. */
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

/* By enum stall_kind. It overlaps the times on and off the CPU. */
struct stall_time {
	bool known[STALL_KINDS];
	u64 ns[STALL_KINDS];
};

struct fault_stack_id {
	u32 id; /* STACK_EMPTY if none was taken or kept */
	bool truncated;
};

struct fault {
	u64 start, duration_ns;
	struct off_cpu_time off_cpu;
	struct stall_time stalls;
	s32 pid, tid;
	const char *comm;
	u64 ip, address;
	u32 frame;
	struct fault_stack_id stack;
	u8 cause;
	u8 result; /* enum perf_fault_result */
	bool in_kernel;

	const struct region *region;
	const char *mapping_name; /* NULL if no mapping is known */
	u64 mapping_offset; /* of the address, if the mapping is a file's */
	bool in_code; /* the mapping is executable */
};

#endif /* FAULTLINE_FAULTS_SOURCE_FAULT_H */
