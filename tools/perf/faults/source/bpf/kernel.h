/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * These are the few parts of the kernel that the BPF programs read. libbpf finds where each field
 * really is from the running kernel's BTF, so the order here means nothing.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_BPF_KERNEL_H
#define FAULTLINE_FAULTS_SOURCE_BPF_KERNEL_H

#include <linux/types.h>

#define RELOCATED __attribute__((preserve_access_index))

#ifdef __TARGET_ARCH_x86

struct pt_regs {
	unsigned long ip, sp, di, si, orig_ax;
} RELOCATED;

#define PROGRAM_COUNTER ip
#define FIRST_ARGUMENT di
#define SECOND_ARGUMENT si
#define CALL_NUMBER orig_ax
#define THREAD_HAS_SIGNAL (1 << 2)
#define ERROR_CODE_PRESENT 0x1
#define ERROR_CODE_WRITE 0x2

#else

struct pt_regs {
	__u64 regs[31], sp, pc, pstate;
	__s32 syscallno;
} RELOCATED;

#define PROGRAM_COUNTER pc
#define FIRST_ARGUMENT regs[0]
#define SECOND_ARGUMENT regs[1]
#define CALL_NUMBER syscallno
#define THREAD_HAS_SIGNAL (1 << 0)
#define PSTATE_MODE 0xf
#define SYNDROME_WRITE (1 << 6)
#define SYNDROME_CACHE_MAINTENANCE (1 << 8)
#define SYNDROME_KIND 0x3c
#define SYNDROME_PERMISSION 0x0c
#define TAG_BITS 8

#endif

struct rw_semaphore {
} RELOCATED;

struct mm_struct {
	struct rw_semaphore mmap_lock;
	unsigned long brk;
} RELOCATED;

struct vm_area_struct {
	const struct vm_operations_struct *vm_ops;
	unsigned long vm_flags;
} RELOCATED;

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

struct thread_info {
	unsigned long flags;
} RELOCATED;

struct task_struct {
	struct thread_info thread_info;
	struct task_struct *group_leader;
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct bpf_local_storage *bpf_storage;
	unsigned long min_flt, maj_flt;
	unsigned int flags, memcg_nr_pages_over_high;
	unsigned int in_iowait : 1;
	int pagefault_disabled;
} RELOCATED;

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup {
	struct kernfs_node *kn;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
} RELOCATED;

struct mem_cgroup {
	struct cgroup_subsys_state css;
} RELOCATED;

/* The kernel keeps these in macros, which BTF lacks. None has changed since Linux 6.1. */
#define TASK_IS_KERNEL_THREAD 0x00200000
#define MAPPING_IS_SHARED 0x8
#define ATTEMPT_IS_RETRY (1 << 5)
#define OUTCOME_OOM 0x1
#define OUTCOME_SIGBUS 0x32
#define OUTCOME_MAJOR 0x4
#define OUTCOME_SIGSEGV 0x40
#define OUTCOME_RETRY 0x400
#define OUTCOME_FALLBACK 0x800
#define SIGNAL_BUS 7
#define ADVICE_DONTNEED 4
#define ADVICE_REMOVE 9
#define RING_IS_FULL (-28)

#endif /* FAULTLINE_FAULTS_SOURCE_BPF_KERNEL_H */
