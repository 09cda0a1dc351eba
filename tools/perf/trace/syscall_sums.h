/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of system calls and page faults, for each thread. */
#ifndef FAULTLINE_TRACE_SYSCALL_SUMS_H
#define FAULTLINE_TRACE_SYSCALL_SUMS_H

#include "trace/syscall_meter.h"

struct errno_count {
	int number;
	u64 count;
};

struct syscall_sum {
	s64 number;
	bool is_32_bit;
	u64 calls, errors;
	u64 timed, total_ns, min_ns, max_ns; /* of the calls whose duration is known */
	double squares; /* of their distances from the mean */
	VEC(struct errno_count) errnos;
};

struct thread_sums {
	s32 tid;
	const char *comm;
	u64 events; /* each end of a call, and each fault */
	u64 major_faults, minor_faults;
	VEC(struct syscall_sum) calls;
};

struct syscall_sums {
	VEC(struct thread_sums) threads;
	struct table thread_positions, call_positions;
	u64 events;
};

void syscall_sums__init(struct syscall_sums *sums);
void syscall_sums__exit(struct syscall_sums *sums);
void syscall_sums__add_call(struct syscall_sums *sums, const struct syscall *call);
void syscall_sums__add_fault(struct syscall_sums *sums, s32 tid, const char *comm, bool major);

/* Puts the busiest thread last, and each thread's costliest call first. Add nothing after it. */
void syscall_sums__rank(struct syscall_sums *sums);

/* The standard error of the mean duration, as a percentage of that mean. */
double syscall_sum__spread(const struct syscall_sum *sum);

#endif /* FAULTLINE_TRACE_SYSCALL_SUMS_H */
