/* SPDX-License-Identifier: GPL-2.0-only */
/* What kind of branch an instruction is. */
#ifndef FAULTLINE_ARCH_BRANCH_KIND_H
#define FAULTLINE_ARCH_BRANCH_KIND_H

#include "base/cursor.h"

enum branch_kind {
	BRANCH_UNKNOWN,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_JUMP,
	BRANCH_CONDITIONAL,
	BRANCH_SYSCALL,
	BRANCH_INTERRUPT, /* any other entry to the kernel */
	BRANCH_FROM_KERNEL,
	BRANCH_TRACE_BEGIN,
	BRANCH_TRACE_END,
};

/* For the x86-64 instruction that @code starts with. */
enum branch_kind branch_kind__of_x86(struct cursor code);

#endif /* FAULTLINE_ARCH_BRANCH_KIND_H */
