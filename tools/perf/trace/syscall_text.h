/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a system call's name, arguments and result as `perf trace` does. */
#ifndef FAULTLINE_TRACE_SYSCALL_TEXT_H
#define FAULTLINE_TRACE_SYSCALL_TEXT_H

#include "trace/syscall_meter.h"
#include "arch/syscalls.h"

struct syscall_text {
	struct syscall_names names;

	/* The names and types of arguments come from the running kernel's tracefs. */
	char *events; /* its events folder, or NULL if there is none to use */
	struct tracing *tracing;
	struct table formats; /* from a call's name to its tracepoint */
};

/* Arguments have names only where @arch is the running kernel's. */
void syscall_text__init(struct syscall_text *text, const struct arch *arch);
void syscall_text__exit(struct syscall_text *text);

void syscall_text__name(const struct syscall_text *text, struct out *out, s64 number,
			bool is_32_bit);

/* Prints a call such as "read(fd: 3, buf: 0x7ffc1000, count: 832)". */
void syscall_text__call(struct syscall_text *text, struct out *out, const struct syscall *call);

/* Prints "832", "-1 ENOENT (No such file or directory)", or "?" if the call did not end. */
void syscall_text__result(const struct syscall_text *text, struct out *out,
			  const struct syscall *call);

/* Prints the name of an error, such as "ENOENT". */
void syscall_text__errno(struct out *out, int number);

#endif /* FAULTLINE_TRACE_SYSCALL_TEXT_H */
