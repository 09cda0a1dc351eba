/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that `trace -e` asks for. */
#ifndef FAULTLINE_TRACE_SYSCALL_CHOICE_H
#define FAULTLINE_TRACE_SYSCALL_CHOICE_H

#include "arch/syscalls.h"
#include "base/error.h"
#include "base/string_list.h"

struct syscall_choice {
	struct string_list patterns; /* names and globs; none means every call */
	bool negated; /* the patterns name the calls to leave out */

	/* syscall_choice__resolve() fills this in. The last entry covers all higher numbers. */
	bool chosen[SYSCALL_LIMIT + 1];
};

/* Adds a list such as "read,write", "open*" or "!futex,poll". */
int syscall_choice__add(struct syscall_choice *choice, const char *list, struct error *err);

/* Fails if a pattern matches no call of @arch. */
int syscall_choice__resolve(struct syscall_choice *choice, const struct arch *arch,
			    struct error *err);

static inline bool syscall_choice__has(const struct syscall_choice *choice, s64 number)
{
	return choice->chosen[min_u64(number, SYSCALL_LIMIT)];
}

/* Returns a tracepoint filter, to be freed, for the chosen calls of all threads but @hidden_tid. */
char *syscall_choice__filter(const struct syscall_choice *choice, s32 hidden_tid);

void syscall_choice__exit(struct syscall_choice *choice);

#endif /* FAULTLINE_TRACE_SYSCALL_CHOICE_H */
