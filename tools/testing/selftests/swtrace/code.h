/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SWTRACE_CODE_H
#define SWTRACE_CODE_H

#include <stddef.h>

#define TF 0x100

/* CALLS calls in a row, then a return. They all go to a lone return right behind that. */
void hundred_calls(void);

#define CALLS 100
#define CALL_SIZE 5
#define CALLS_SIZE (CALLS * CALL_SIZE + 1)

/* RFLAGS as PUSHF shows them: as they are, after POPF, and after a move to SS. */
unsigned long pushed_flags(void);
unsigned long reloaded_flags(void);
unsigned long reload_ss(void);

/* RFLAGS as SYSCALL leaves them in R11. */
unsigned long syscall_flags(void);

/* Raises SIGTRAP five times: it steps through four instructions, and then has an INT3. */
void step_self(void);

void fill_bytes(void *bytes, size_t size);
void spin(unsigned long rounds);
unsigned long add_one(unsigned long number);

/* Spins in a restartable sequence, and returns the number of attempts that it took. */
unsigned int restartable_spin(void *rseq_cs_field, unsigned long rounds);

extern const char syscall_flags_syscall[], fill_bytes_ret[], reload_ss_mov[], add_one_ret[];
extern const char restartable_start[], restartable_commit[];

#endif /* SWTRACE_CODE_H */
