/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This is what the BPF programs and the recorder tell each other. The reports are the raw data of perf
 * samples, and so are part of the file format. Times are in nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_BPF_RECORDS_H
#define FAULTLINE_FAULTS_SOURCE_BPF_RECORDS_H

#include <linux/types.h>

#if defined(__TARGET_ARCH_x86) || defined(__x86_64__)
#define ENTRY_HOOKS "page_fault_user page_fault_kernel"
#define SYSTEM_CALL(name) "__x64_sys_" name
#else
#define ENTRY_HOOKS "do_mem_abort"
#define SYSTEM_CALL(name) "__arm64_sys_" name
#endif

enum report_kind {
	REPORT_BATCH, /* up to BATCH_SIZE of struct brief_fault */
	REPORT_FAULT, /* a struct full_fault */

	/* The rest have a struct side_event. */
	REPORT_POPULATE,
	REPORT_FORK,
	REPORT_THROTTLED,
	REPORT_HOLDER, /* the thread has let go of a lock that a fault was waiting for */
	REPORT_MUNMAP,
	REPORT_MADVISE,
	REPORT_BRK,

	/* This is a struct full_fault that stands for so many quick ones, with the sum of their time. */
	REPORT_QUICK,
};

struct report_header {
	__u32 kind, count;
	__u64 cgroup;
};

/* These say what a fault was, and what the kernel did for it. */
enum fault_note {
	NOTE_WRITE = 1 << 0,
	NOTE_USER_MODE = 1 << 1,
	NOTE_ANONYMOUS = 1 << 2, /* its mapping is private, and of no file */
	NOTE_SHARED = 1 << 3,
	NOTE_MAJOR = 1 << 4,
	NOTE_USERFAULT = 1 << 5,
	NOTE_SWAP = 1 << 6,
	NOTE_NUMA = 1 << 7,
	NOTE_PROTECTED = 1 << 8, /* it wrote to a page that was mapped, but write-protected */
	NOTE_HUGE = 1 << 9,
	NOTE_NEW_SHMEM = 1 << 10,
	NOTE_MIGRATION = 1 << 11,
	NOTE_READ_AHEAD = 1 << 12, /* it started read-ahead */
	NOTE_EVICTED = 1 << 13, /* it read in pages that had been evicted */
};

/* This is all there is to say of a fault that never waited. */
struct brief_fault {
	__u64 address, ip, stack_pointer, end;
	__u32 duration;
	__u16 notes;
	__u16 result; /* an enum perf_fault_result */
};

#define BATCH_SIZE 24

enum measured_wait {
	MEASURED_RUNNING, /* it is what the others leave, and is not filled in */
	MEASURED_PREEMPTED,
	MEASURED_IO,
	MEASURED_LOCK,
	MEASURED_USERFAULT,
	MEASURED_RECLAIM,
	MEASURED_COMPACTION,
	MEASURED_WRITEBACK,
	MEASURED_BLOCKED,
	MEASURED_ELSEWHERE, /* it belongs to another stall or to the recorder, and not to the fault */
	MEASURED_WAITS
};

struct full_fault {
	struct brief_fault brief;
	__u64 duration; /* with the time that belongs elsewhere */
	__u64 wait_ns[MEASURED_WAITS];
	__u64 asleep_ns;
	__u64 limited_cgroup; /* the one that it reclaimed from, or 0 */
};

struct side_event {
	__u64 ip; /* in user mode */
	__u64 duration; /* of a stall, or of the wait for a holder */
	__u64 start, size; /* of the memory that is released */
	__u64 faults; /* those of a stall that getrusage() counts */
	__s64 system_call; /* a holder's, or -1 */
	char comm[16];
};

enum watch_mode {
	WATCH_MARKED_TASKS,
	WATCH_CGROUP,
	WATCH_ALL,
};

struct watch_settings {
	__u64 threshold_ns;
	__u64 pid_namespace; /* the inode of the recorder's */
	__u32 mode;
	__u32 stack_period; /* 0 for no stacks, and 1 for all */
	__u32 inherit;
	__u32 sums_quick; /* quick faults are summed by struct quick_key, and their stacks sampled */
};

/* The kernel hashes and compares a key byte by byte, so it is one word. Cgroup IDs count up from 1. */
struct quick_key {
	__u64 cgroup : 47, notes : 14, result : 3;
};

struct quick_sum {
	__u64 count, ns;
};

/* The recorder sets the first of these for each CPU, and reads the counts. */
struct cpu_state {
	__u64 active_from; /* 0 on a CPU that is not watched */
	__u64 quick, quick_ns, lost, lost_reports, unfinished;
	struct quick_sum unsampled;
	__u64 window_start;
	__u32 in_window, in_last_window; /* the faults, which say whether there is a storm */
};

/* These are kept with a task. All but the first are for the leader of a process. */
enum task_mark {
	MARK_WATCHED = 1 << 0,
	MARK_IGNORED = 1 << 1,
	MARK_FROM_EXEC = 1 << 2,
	MARK_ALL_THREADS = 1 << 3,
	MARK_SOME_THREADS = 1 << 4, /* those in the map of threads */
	MARK_RECORDER = 1 << 5,
};

struct task_state {
	__u32 marks;
	__u8 in_fault, has_waited;
	__u8 busy; /* a report is being made, which may fault on the user's stack */
	__u8 phase, off_cpu; /* each an enum measured_wait */
	__u8 asleep, wrote_to_present;
	__u16 since_stack; /* the faults */
	__u64 start, since, ns_since_stack;
	__u64 stall_start, stall_faults, throttle_start, fork_start;

	struct report_header header;
	struct full_fault fault;
	struct report_header batch_header;
	struct brief_fault batch[BATCH_SIZE];
};

#endif /* FAULTLINE_FAULTS_SOURCE_BPF_RECORDS_H */
