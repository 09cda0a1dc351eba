/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This estimates what watching added to a run. It counts what the events had to do, at the prices that
 * faults/source/calibration.h found, and adds the time for which the recorder kept the program from a CPU.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_OVERHEAD_H
#define FAULTLINE_FAULTS_SOURCE_OVERHEAD_H

#include "event/record.h"
#include "perfdata/recording.h"

/* This is what the watched threads are doing on one CPU. */
struct cpu_use {
	bool is_running;
	s32 preempted; /* the last of them that ran there, if it is still waiting for a CPU; or 0 */
	u64 since;
	u64 recorder_since,
		recorder_ns; /* when the recorder came, or 0; and its time there so far */
};

/* All zeroes but for the PID is a run that has not begun. */
struct overhead {
	s32 recorder_pid; /* or 0 */
	VEC(struct cpu_use) cpus;
	u64 stacks, starts;
	u64 switches, handovers; /* to a watched thread: from any other, and from a watched one */
	u64 displaced_ns; /* for which other threads had a CPU that a watched one wanted */

	u32 waiting; /* the CPUs that have such a thread */
	u32 running; /* the CPUs on which a watched thread is running */
	u64 changed_at;
	u64 busy_ns, cpu_ns; /* for which any was running, and the same summed over all */
};

/* Takes every record in order. It returns false for one that tells only of the recorder itself. */
bool overhead__take(struct overhead *overhead, const struct record *record);

/* Returns for how long the recorder has run on a CPU. */
u64 overhead__recorder_ns(const struct overhead *overhead, s32 cpu, u64 now);

/* Returns the wall time that was added to a run with so many faults, or 0 if that is not known. */
u64 overhead__estimate(const struct overhead *overhead, const struct recording *recording,
		       u64 faults);

/* Returns how much longer the two samples of a fault are apart than the fault takes unwatched. */
s64 overhead__bias(const struct recording *recording);

void overhead__exit(struct overhead *overhead);

#endif /* FAULTLINE_FAULTS_SOURCE_OVERHEAD_H */
