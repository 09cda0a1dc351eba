/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of the page-fault tracepoints that lives in an mm_struct.
 */
#ifndef _LINUX_PERF_FAULT_LOCK_H
#define _LINUX_PERF_FAULT_LOCK_H

#include <linux/atomic.h>
#include <linux/types.h>

/**
 * struct perf_fault_lock - the traced faults that wait for an mmap_lock
 * @waiters: how many there are
 * @releases: how often a writer has let go of the lock while there were some
 * @holder: the last such writer's global ID, or 0 if it is of another process
 * @since: when the first began to wait, or when a writer last let go
 *
 * A writer sets @releases and @holder, which a waiter reads once it has the lock.
 */
struct perf_fault_lock {
	atomic_t waiters;
	unsigned int releases;
	pid_t holder;
	atomic64_t since;
};

void __perf_fault_lock_release(struct perf_fault_lock *lock);

#ifdef CONFIG_PERF_FAULT_EVENTS
/* Call this just before giving up the mmap_lock for writing. */
#define perf_fault_lock_release(mm)                                        \
	do {                                                               \
		if (unlikely(atomic_read(&(mm)->perf_fault_lock.waiters))) \
			__perf_fault_lock_release(&(mm)->perf_fault_lock); \
	} while (0)
#define perf_fault_lock_init(mm) atomic_set(&(mm)->perf_fault_lock.waiters, 0)
#else
#define perf_fault_lock_release(mm) ((void)(mm))
#define perf_fault_lock_init(mm) ((void)(mm))
#endif

#endif /* _LINUX_PERF_FAULT_LOCK_H */
