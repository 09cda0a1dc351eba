/* SPDX-License-Identifier: GPL-2.0-only */
/* A system call's name, arguments and result, as `perf trace` writes them. */
#ifndef FAULTLINE_TRACE_SYSCALL_TEXT_H
#define FAULTLINE_TRACE_SYSCALL_TEXT_H

#include "trace/syscall_meter.h"
#include "arch/syscalls.h"
#include "trace/syscall_formats.h"

struct syscall_text {
	struct syscall_names names;
	struct syscall_formats formats;
};

/* Arguments have names only where @arch is the running kernel's. */
void syscall_text__init(struct syscall_text *text, const struct arch *arch);
void syscall_text__exit(struct syscall_text *text);

/* NULL if the call has no name here. */
const char *syscall_text__find(const struct syscall_text *text, s64 number, bool is_32_bit);

void syscall_text__name(const struct syscall_text *text, struct out *out, s64 number,
			bool is_32_bit);

/* "read(fd: 3, buf: 0x7ffc1000, count: 832)" */
void syscall_text__call(struct syscall_text *text, struct out *out, const struct syscall *call);

/* "832", "-1 ENOENT (No such file or directory)", or "?" for a call that did not end. */
void syscall_text__result(const struct syscall_text *text, struct out *out,
			  const struct syscall *call);

/* "ENOENT" */
void syscall_text__errno(struct out *out, int number);

#endif /* FAULTLINE_TRACE_SYSCALL_TEXT_H */
