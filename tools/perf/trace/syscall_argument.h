/* SPDX-License-Identifier: GPL-2.0-only */
/* One argument of a system call, by its name and its type in the kernel. */
#ifndef FAULTLINE_TRACE_SYSCALL_ARGUMENT_H
#define FAULTLINE_TRACE_SYSCALL_ARGUMENT_H

#include "base/out.h"

struct syscall_argument {
	const char *call, *name, *type;
	u64 value;
};

/* Prints "@separator NAME: VALUE". As in perf, a zero that means nothing is left out: false. */
bool syscall_argument__print(struct out *out, const struct syscall_argument *argument,
			     const char *separator);

#endif /* FAULTLINE_TRACE_SYSCALL_ARGUMENT_H */
