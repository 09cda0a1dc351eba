/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of `trace -s`, laid out as perf's. */
#ifndef FAULTLINE_TRACE_SYSCALL_SUMMARY_H
#define FAULTLINE_TRACE_SYSCALL_SUMMARY_H

#include "trace/syscall_sums.h"
#include "trace/syscall_text.h"

/* With @errnos, each call is followed by the count of each of its errors. */
void syscall_summary__print(struct out *out, const struct syscall_sums *sums,
			    const struct syscall_text *text, bool errnos);

#endif /* FAULTLINE_TRACE_SYSCALL_SUMMARY_H */
