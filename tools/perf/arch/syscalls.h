/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of an architecture's system calls. */
#ifndef FAULTLINE_ARCH_SYSCALLS_H
#define FAULTLINE_ARCH_SYSCALLS_H

#include "arch/arch.h"

/* Every named call has a lower number. */
#define SYSCALL_LIMIT 1024

struct syscall_names {
	const char *by_number[SYSCALL_LIMIT];
};

/* With a NULL @arch, no call has a name. */
void syscall_names__init(struct syscall_names *names, const struct arch *arch);

/* NULL if no call has this number. */
static inline const char *syscall_names__find(const struct syscall_names *names, s64 number)
{
	return (u64)number < SYSCALL_LIMIT ? names->by_number[number] : NULL;
}

#endif /* FAULTLINE_ARCH_SYSCALLS_H */
