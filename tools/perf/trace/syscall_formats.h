/* SPDX-License-Identifier: GPL-2.0-only */
/* The names and types of system calls' arguments, as the running kernel's tracefs gives them. */
#ifndef FAULTLINE_TRACE_SYSCALL_FORMATS_H
#define FAULTLINE_TRACE_SYSCALL_FORMATS_H

#include "event/tracing.h"

/* All zeroes knows no call. */
struct syscall_formats {
	char *events;
	struct tracing *tracing;
	struct table by_name;
};

/* Without tracefs it still knows none. */
void syscall_formats__init(struct syscall_formats *formats);
void syscall_formats__exit(struct syscall_formats *formats);

/*
 * A tracepoint whose fields are the call's number and then its arguments, or NULL. Answers are kept
 * by the address of @name.
 */
const struct tracepoint *syscall_formats__find(struct syscall_formats *formats, const char *name);

#endif /* FAULTLINE_TRACE_SYSCALL_FORMATS_H */
