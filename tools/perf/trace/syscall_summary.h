/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums each thread's system calls and page faults, and prints the tables of `trace -s`. */
#ifndef FAULTLINE_TRACE_SYSCALL_SUMMARY_H
#define FAULTLINE_TRACE_SYSCALL_SUMMARY_H

#include "trace/syscall_text.h"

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

/* With @errnos, each call is followed by the count of each of its errors. */
void syscall_summary__print(struct out *out, const struct syscall_sums *sums,
			    const struct syscall_text *text, bool errnos);

#endif /* FAULTLINE_TRACE_SYSCALL_SUMMARY_H */
