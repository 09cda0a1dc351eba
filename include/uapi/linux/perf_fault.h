/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The page-fault tracepoints, for readers that cannot open tracefs.
 */
#ifndef _UAPI_LINUX_PERF_FAULT_H
#define _UAPI_LINUX_PERF_FAULT_H

#include <linux/types.h>

/*
 * One world-readable file for each of page_fault_entry, page_fault_exit and
 * page_fault_time. It holds, in decimal, the perf_event_attr::config that
 * opens the event as a PERF_TYPE_TRACEPOINT.
 */
#define PERF_FAULT_SYSFS_DIR "/sys/kernel/perf_fault"

/* Bits of the access field. Neither WRITE nor EXEC means a data read. */
enum perf_fault_access {
	PERF_FAULT_ACCESS_WRITE = 1 << 0,
	PERF_FAULT_ACCESS_EXEC = 1 << 1,
	PERF_FAULT_ACCESS_USER = 1 << 2, /* the CPU was in user mode */
};

/* Why the fault was taken: the lowest value that applies, over all retries. */
enum perf_fault_cause {
	PERF_FAULT_CAUSE_REFUSED = 0,
	PERF_FAULT_CAUSE_USERFAULT = 1,
	PERF_FAULT_CAUSE_SWAP_IN = 2,
	PERF_FAULT_CAUSE_FILE_READ = 3,
	PERF_FAULT_CAUSE_NUMA = 4,
	PERF_FAULT_CAUSE_COPY_ON_WRITE = 5,
	PERF_FAULT_CAUSE_HUGE_PAGE = 6,
	PERF_FAULT_CAUSE_FILE_CACHED = 7,
	PERF_FAULT_CAUSE_FIRST_TOUCH = 8,
	PERF_FAULT_CAUSE_OTHER = 9,
};

/* How the fault ended. */
enum perf_fault_result {
	PERF_FAULT_RESULT_MINOR = 0, /* resolved; counted in ru_minflt */
	PERF_FAULT_RESULT_MAJOR = 1, /* resolved; counted in ru_majflt */
	PERF_FAULT_RESULT_SIGSEGV = 2,
	PERF_FAULT_RESULT_SIGBUS = 3,
	PERF_FAULT_RESULT_FIXUP = 4, /* kernel mode; the access fails */
	PERF_FAULT_RESULT_INTERRUPTED = 5, /* a signal ended the wait */
	PERF_FAULT_RESULT_OOM = 6,
	PERF_FAULT_RESULT_OTHER = 7, /* settled without the memory manager */
};

/* The fields that open every tracepoint's PERF_SAMPLE_RAW data. */
struct perf_fault_common {
	__u16 type;
	__u8 flags;
	__u8 preempt_count;
	__s32 pid;
};

/* PERF_SAMPLE_RAW of page_fault_entry. Fields may be added at the end. */
struct perf_fault_entry_record {
	struct perf_fault_common common;
	__u64 address;
	__u64 ip;
	__u32 access;
};

/* The same for page_fault_exit and page_fault_time. */
struct perf_fault_exit_record {
	struct perf_fault_common common;
	__u64 address;
	__u64 ip;
	__u32 access;
	__u32 retries;
	__u64 duration; /* nanoseconds */
	__u32 cause;
	__u32 result;
};

#endif /* _UAPI_LINUX_PERF_FAULT_H */
