// SPDX-License-Identifier: GPL-2.0-only
/*
 * Split the duration of a traced page fault into its waits.
 *
 * The task changes its fault's waits with preemption disabled, and the scheduler
 * does while it switches the task, so they need no lock.
 */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/perf_fault_wait.h>
#include <linux/perf_incident.h>
#include <linux/timekeeping.h>

/* Charges the time since the last change, and returns the waits for the next. */
static struct perf_fault_waits *settle(struct perf_fault *fault)
{
	struct perf_fault_waits *waits = &fault->waits;
	u64 ns = fault->has_waited ? 0 : ktime_stopwatch_ns(fault->start);
	u64 now = ktime_get_mono_fast_ns();

	if (!fault->has_waited) {
		fault->start = now - ns;
		*waits = (struct perf_fault_waits){ .since = now };
		fault->has_waited = true;
	}

	/* The fast clock can step back a little across a timekeeping update. */
	ns = max_t(s64, now - waits->since, 0);
	waits->ns[waits->off_cpu ?: waits->phase] += ns;
	if (waits->asleep && waits->phase != PERF_FAULT_WAIT_THROTTLED)
		waits->asleep_ns += ns;
	waits->since += ns;
	return waits;
}

struct perf_fault_phase perf_fault_phase_begin(enum perf_fault_wait wait)
{
	struct perf_fault_phase phase = { .fault = current->perf_fault };
	struct perf_fault_waits *waits;
	struct perf_fault_lock *lock;

	guard(preempt)();
	waits = settle(phase.fault);
	if (waits->phase)
		return (struct perf_fault_phase){};

	waits->phase = wait;
	if (wait == PERF_FAULT_WAIT_LOCK) {
		lock = &current->mm->perf_fault_lock;
		phase.releases = READ_ONCE(lock->releases);
		/* The increment orders this before a writer's look at the time. */
		if (!atomic_read(&lock->waiters))
			atomic64_set(&lock->since, waits->since);
		atomic_inc_return(&lock->waiters);
	}
	return phase;
}

void perf_fault_phase_end(struct perf_fault_phase phase)
{
	struct perf_fault_waits *waits;
	struct perf_fault_lock *lock;

	guard(preempt)();
	waits = settle(phase.fault);
	if (waits->phase == PERF_FAULT_WAIT_LOCK) {
		lock = &current->mm->perf_fault_lock;
		atomic_dec(&lock->waiters);
		if (READ_ONCE(lock->releases) != phase.releases)
			waits->holder = READ_ONCE(lock->holder);
	}
	waits->phase = PERF_FAULT_WAIT_NONE;
}

/* A reader may know the threads of the process that it watches, and no others. */
void __perf_fault_lock_release(struct perf_fault_lock *lock)
{
	struct mm_struct *mm = container_of(lock, struct mm_struct, perf_fault_lock);
	bool is_own = current->mm == mm && !(current->flags & PF_KTHREAD);
	u64 now = ktime_get_mono_fast_ns();
	struct perf_incident_record record = {
		.kind = PERF_INCIDENT_LOCK_HELD,
		.duration = max_t(s64, now - atomic64_xchg(&lock->since, now), 0),
	};

	WRITE_ONCE(lock->holder, is_own ? task_pid_nr(current) : 0);
	WRITE_ONCE(lock->releases, lock->releases + 1);
	if (is_own && perf_incident_tracing())
		perf_incident_report(&record);
}
EXPORT_SYMBOL(__perf_fault_lock_release);

void __perf_fault_note_limit(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	guard(preempt)();
	settle(current->perf_fault)->limiting_cgroup = cgroup_id(memcg->css.cgroup);
#endif
}

static enum perf_fault_wait reason_to_leave(const struct task_struct *task, bool asleep)
{
	const struct perf_fault *fault = task->perf_fault;

	/* All of a throttling is reported as a stall of its own, and must not count twice. */
	if (fault->waits.phase == PERF_FAULT_WAIT_THROTTLED)
		return PERF_FAULT_WAIT_THROTTLED;
	if (!asleep)
		return PERF_FAULT_WAIT_PREEMPTED;
	if (fault->waits.phase)
		return fault->waits.phase;
	if (task->in_iowait)
		return PERF_FAULT_WAIT_IO;
	if (fault->causes & BIT(PERF_FAULT_CAUSE_USERFAULT))
		return PERF_FAULT_WAIT_USERFAULT;
	return PERF_FAULT_WAIT_BLOCKED;
}

void __perf_fault_switch(struct task_struct *prev, struct task_struct *next, bool asleep)
{
	struct perf_fault_waits *waits;

	if (prev->perf_fault) {
		waits = settle(prev->perf_fault);
		waits->off_cpu = reason_to_leave(prev, asleep);
		waits->asleep = asleep;
	}
	if (next->perf_fault) {
		waits = settle(next->perf_fault);
		waits->off_cpu = PERF_FAULT_WAIT_NONE;
		waits->asleep = false;
	}
}
