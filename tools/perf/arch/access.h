/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether an instruction reads or writes the memory that it touches. */
#ifndef FAULTLINE_ARCH_ACCESS_H
#define FAULTLINE_ARCH_ACCESS_H

#include "base/cursor.h"

enum access {
	ACCESS_UNKNOWN,
	ACCESS_READ,
	ACCESS_WRITE, /* It may read the same memory first, which then faults as a write too. */
	ACCESS_COPY, /* It reads one place, and writes to the one in arch->destination_register. */
};

/* @code starts with an instruction that is known to have touched memory. */
enum access access__of(u16 elf_machine, struct cursor code);

#endif /* FAULTLINE_ARCH_ACCESS_H */
