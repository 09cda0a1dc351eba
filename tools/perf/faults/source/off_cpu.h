/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's latest spells off the CPU. All zeroes is a thread with none. */
#ifndef FAULTLINE_FAULTS_SOURCE_OFF_CPU_H
#define FAULTLINE_FAULTS_SOURCE_OFF_CPU_H

#include "faults/source/fault.h"
#include "event/record.h"

struct off_cpu_spell {
	u64 from, to; /* @to is 0 while it lasts */
	bool preempted;
};

struct off_cpu {
	VEC(struct off_cpu_spell) spells;
	u64 known_since; /* spells before this time may be missing */
};

void off_cpu__switch(struct off_cpu *history, u64 time, const struct switch_record *change);

/* The time off the CPU between @from and @to, which is now. */
struct off_cpu_time off_cpu__measure(const struct off_cpu *history, u64 from, u64 to);

void off_cpu__exit(struct off_cpu *history);

#endif /* FAULTLINE_FAULTS_SOURCE_OFF_CPU_H */
