/* SPDX-License-Identifier: GPL-2.0-only */
/* One page fault, from its beginning to its end. */
#ifndef FAULTLINE_FAULTS_SOURCE_FAULT_H
#define FAULTLINE_FAULTS_SOURCE_FAULT_H

#include "faults/diagnosis/cases.h"
#include "host/tracepoint_names.h"
#include "process/thread.h"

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
	bool estimated; /* it is that of a fault like this one */
};

/* This is the thread that a fault waited for. All zeroes means that none is known. */
struct lock_holder {
	s32 tid;
	u32 incident; /* one more than the position of its sum, or 0 if it is inferred */
	const char *comm;
};

/* This is the part of a file that a mapping shows. */
struct mapped_file {
	u64 start, end;
	u64 inode; /* 0 if the record had a build ID instead */
	struct binary *binary; /* NULL unless the mapping is executable */
};

struct fault {
	u64 number; /* counts up in the order in which the meter gives faults */
	u64 start, duration_ns;
	u64 wait_ns[WAITS]; /* as measured; the verdict says what running and blocked stand for */
	struct off_cpu_time off_cpu;
	struct stall_time stalls;
	struct thread thread; /* as it was then; it has no space */
	u64 thread_number; /* unlike a thread's ID, this is never used again */
	u64 address, stack_pointer;
	u64 cgroup,
		limited_cgroup; /* its own, and the one that it reclaimed from; 0 if not known */
	u32 frame;
	struct fault_stack_id stack;
	u8 result; /* enum perf_fault_result */
	bool in_kernel;

	const struct fault_case *fault_case;
	u64 bytes; /* of the memory that it made usable */
	bool is_first; /* see struct match */
	u32 release; /* one more than the position of the incident that gave its page back, or 0 */
	struct lock_holder holder;

	const struct program *program;
	struct region *region;
	const char *mapping_name; /* NULL if no mapping is known */
	u64 mapping_offset; /* of the address, if the mapping is a file's */
	bool in_code; /* the mapping is executable */
	struct mapped_file file;
};

#endif /* FAULTLINE_FAULTS_SOURCE_FAULT_H */
