/* SPDX-License-Identifier: GPL-2.0-only */
/* What a look at machine code can tell about calls, for where no unwind table does. */
#ifndef FAULTLINE_ARCH_CALLS_H
#define FAULTLINE_ARCH_CALLS_H

#include "arch/arch.h"
#include "base/cursor.h"

/* No call instruction, with its prefixes left out, is longer than this. */
#define LONGEST_CALL 8

/* Returns true if @code may end with a call. It can be wrong only by saying so. */
bool arch__ends_with_call(const struct arch *arch, struct cursor code);

/*
 * Returns true if @function may leave its return address where the call put it: in the link register,
 * or else on top of the stack.
 */
bool arch__may_be_leaf(const struct arch *arch, struct cursor function);

#endif /* FAULTLINE_ARCH_CALLS_H */
