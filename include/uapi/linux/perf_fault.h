/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The page-fault tracepoints, for readers that cannot open tracefs.
 */
#ifndef _UAPI_LINUX_PERF_FAULT_H
#define _UAPI_LINUX_PERF_FAULT_H

#include <linux/types.h>

/*
 * One world-readable file for each of page_fault_entry, page_fault_exit,
 * page_fault_time and memory_incident. It holds, in decimal, the
 * perf_event_attr::config that opens the event as a PERF_TYPE_TRACEPOINT.
 *
 * For all but the entry, perf_event_attr::config1 is the shortest duration to
 * sample, in nanoseconds. What is quicker still adds to the event's count.
 */
#define PERF_FAULT_SYSFS_DIR "/sys/kernel/perf_fault"

/* Bits of the access field. Neither WRITE nor EXEC means a data read. */
enum perf_fault_access {
	PERF_FAULT_ACCESS_WRITE = 1 << 0,
	PERF_FAULT_ACCESS_EXEC = 1 << 1,
	PERF_FAULT_ACCESS_USER = 1 << 2, /* the CPU was in user mode */
};

/*
 * Why the fault was taken: the first in this list that applies, over all
 * retries. A cause that is added gets a new value, wherever it is listed.
 */
enum perf_fault_cause {
	/* The access failed: the result is SIGSEGV, SIGBUS or FIXUP. */
	PERF_FAULT_CAUSE_REFUSED = 0,
	/* It was handed to a userfaultfd, in any of its modes. */
	PERF_FAULT_CAUSE_USERFAULT = 1,
	/* An anonymous or shmem page was in swap, or in the swap cache. */
	PERF_FAULT_CAUSE_SWAP_IN = 2,
	/* It read from a file, started read-ahead, or waited for a read. */
	PERF_FAULT_CAUSE_FILE_READ = 3,
	/* A NUMA-balancing hint, whether or not the page then moved. */
	PERF_FAULT_CAUSE_NUMA = 4,
	/*
	 * A write to a private mapping, either to a write-protected page of
	 * any size or as the first access to a file's page. That includes the
	 * zero page, and a page that is reused because nobody else has it.
	 */
	PERF_FAULT_CAUSE_COPY_ON_WRITE = 5,
	/*
	 * It mapped a hugetlb page, or any page with one PMD or PUD entry.
	 * Large folios that are mapped with PTEs do not count.
	 */
	PERF_FAULT_CAUSE_HUGE_PAGE = 6,
	/* A file's or shmem's page was in memory and up to date. */
	PERF_FAULT_CAUSE_FILE_CACHED = 7,
	/* It mapped the zero page, or cleared an anonymous or shmem page. */
	PERF_FAULT_CAUSE_FIRST_TOUCH = 8,
	/*
	 * None of the above: a write to a clean page of a shared mapping, an
	 * accessed or dirty bit, a wait for migration, a driver's mapping, a
	 * fault that another thread had resolved, a vsyscall.
	 */
	PERF_FAULT_CAUSE_OTHER = 9,
};

/* How the fault ended. */
enum perf_fault_result {
	/* Resolved, and counted in ru_minflt. */
	PERF_FAULT_RESULT_MINOR = 0,
	/*
	 * Resolved, and counted in ru_majflt: it started I/O, or was retried
	 * after a wait under mmap_lock. The cause says more.
	 */
	PERF_FAULT_RESULT_MAJOR = 1,
	/* User mode: there is no mapping, or it forbids the access. */
	PERF_FAULT_RESULT_SIGSEGV = 2,
	/* User mode: the mapping has no page to give, or a poisoned one. */
	PERF_FAULT_RESULT_SIGBUS = 3,
	/*
	 * Kernel mode: the access fails and its exception handler runs. That
	 * includes any access with page faults disabled, and lack of memory.
	 */
	PERF_FAULT_RESULT_FIXUP = 4,
	/*
	 * A signal was pending when the fault was to be retried; in kernel
	 * mode, a fatal one. Repeating the access takes a new fault.
	 */
	PERF_FAULT_RESULT_INTERRUPTED = 5,
	/* User mode: there was no memory. The access is repeated. */
	PERF_FAULT_RESULT_OOM = 6,
	/* Settled without the memory manager: a stale TLB entry, a vsyscall. */
	PERF_FAULT_RESULT_OTHER = 7,
};

/* Bits of the flags field. */
enum perf_fault_flags {
	/* It started to read ahead of a page that was already in memory. */
	PERF_FAULT_FLAG_READ_AHEAD = 1 << 0,
	/* It read in a page that had been evicted. */
	PERF_FAULT_FLAG_EVICTED = 1 << 1,
};

/* What a memory_incident is about. */
enum perf_incident_kind {
	/* A stall to fill memory: MAP_POPULATE, mlock() or MADV_POPULATE_*. */
	PERF_INCIDENT_POPULATE = 0,
	/* A stall to copy the address space in fork(). */
	PERF_INCIDENT_FORK = 1,
	/* A stall that a cgroup imposes for being over memory.high. */
	PERF_INCIDENT_THROTTLED = 2,
	/* The task lets go of its mmap_lock, for which a fault is waiting. */
	PERF_INCIDENT_LOCK_HELD = 3,
	/* The task has unmapped some of its memory. */
	PERF_INCIDENT_UNMAP = 4,
	/* The task has discarded pages with MADV_DONTNEED or MADV_REMOVE. */
	PERF_INCIDENT_DISCARD = 5,
	/* A stall that a cgroup imposes for using more than its share of a disk. */
	PERF_INCIDENT_IO_THROTTLED = 6,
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
	__u32 reserved; /* makes the size the same for 32-bit readers */
};

/* The same for page_fault_exit and page_fault_time. */
struct perf_fault_exit_record {
	struct perf_fault_common common;
	__u64 address;
	__u64 ip;
	__u32 access;
	__u32 retries; /* how often the memory manager asked for another try */
	__u64 duration; /* nanoseconds of CLOCK_MONOTONIC, sleep included */
	__u32 cause;
	__u32 result;
	__u32 pages; /* the small pages that it mapped */
	__u32 flags;

	/* These are disjoint parts of the duration. In the rest, it was running. */
	__u64 preempted_ns;
	__u64 io_ns;
	__u64 lock_ns;
	__u64 userfault_ns;
	__u64 reclaim_ns;
	__u64 compaction_ns;
	__u64 writeback_ns;
	__u64 blocked_ns; /* asleep for any other reason */
	__u64 throttled_ns; /* also reported as a PERF_INCIDENT_THROTTLED */

	__u64 asleep_ns; /* in any of those */
	__u64 cgroup; /* the task's, in the unified hierarchy, or 0 */
	__u64 limiting_cgroup; /* the one that it reclaimed from, or 0 */
	__s32 holder; /* the thread that last held the lock that it waited for, or 0 */
	__u32 reserved;
};

/* The same for memory_incident. */
struct perf_incident_record {
	struct perf_fault_common common;
	__u32 kind;
	__s32 syscall; /* the call that the task is in, or -1 */
	__u64 duration; /* of the stall, or of the longest wait for the lock */
	__u64 faults; /* those that the stall added to the task's rusage */
	__u64 address; /* of the memory that is released */
	__u64 size;
};

#endif /* _UAPI_LINUX_PERF_FAULT_H */
