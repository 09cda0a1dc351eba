/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks that tell where a traced page fault's time goes.
 *
 * A guard charges the rest of its scope to one wait, whether the task sleeps or
 * runs there. The scheduler charges the time off the CPU that no guard covers,
 * and all the time for which the task is preempted.
 */
#ifndef _LINUX_PERF_FAULT_WAIT_H
#define _LINUX_PERF_FAULT_WAIT_H

#include <linux/cleanup.h>
#include <linux/perf_fault.h>

struct mem_cgroup;

/**
 * struct perf_fault_phase - the scope of a guard
 * @fault: the fault that it is timing, or NULL
 * @releases: for the mmap_lock, see &struct perf_fault_lock
 */
struct perf_fault_phase {
	struct perf_fault *fault;
	unsigned int releases;
};

struct perf_fault_phase perf_fault_phase_begin(enum perf_fault_wait wait);
void perf_fault_phase_end(struct perf_fault_phase phase);
void __perf_fault_note_limit(struct mem_cgroup *memcg);
void __perf_fault_switch(struct task_struct *prev, struct task_struct *next, bool asleep);

static __always_inline void perf_fault_phase_leave(struct perf_fault_phase phase)
{
	if (IS_ENABLED(CONFIG_PERF_FAULT_EVENTS) && phase.fault)
		perf_fault_phase_end(phase);
}

/* clang-format off */
DEFINE_CLASS(perf_fault_phase, struct perf_fault_phase, perf_fault_phase_leave(_T),
	     perf_fault_current() ? perf_fault_phase_begin(wait) : (struct perf_fault_phase){},
	     enum perf_fault_wait wait)
/* clang-format on */

/* Guards can nest. The outermost gets the time, since the others are a means to its end. */
#define perf_fault_waiting(wait) CLASS(perf_fault_phase, __UNIQUE_ID(phase))(PERF_FAULT_WAIT_##wait)

/* The fault is about to reclaim from @memcg, or from all memory if that is NULL. */
static inline void perf_fault_note_limit(struct mem_cgroup *memcg)
{
	if (memcg && perf_fault_current())
		__perf_fault_note_limit(memcg);
}

static inline void perf_fault_switch(struct task_struct *prev, struct task_struct *next,
				     bool asleep)
{
	if (perf_fault_tracing())
		__perf_fault_switch(prev, next, asleep);
}

#endif /* _LINUX_PERF_FAULT_WAIT_H */
