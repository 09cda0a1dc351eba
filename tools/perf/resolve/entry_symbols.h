/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions through which Linux enters and leaves interrupts and traps, on every architecture. */
#ifndef FAULTLINE_RESOLVE_ENTRY_SYMBOLS_H
#define FAULTLINE_RESOLVE_ENTRY_SYMBOLS_H

#include "event/context.h"

/*
 * The context that a function and its callees are in; CONTEXT_UNKNOWN if its name does not tell.
 * CONTEXT_KERNEL is for the task's own work on the way out of an interrupt, such as preemption.
 */
enum context entry_symbol__context(const char *name);

/* Functions whose next frame is where the kernel was interrupted, and so no return address. */
enum trap_frame {
	TRAP_NONE,
	TRAP_VECTOR, /* the CPU enters it by itself */
	TRAP_PPC64_HANDLER, /* on ppc64 only, whose chains leave out the vector that called it */
};

enum trap_frame entry_symbol__trap(const char *name);

#endif /* FAULTLINE_RESOLVE_ENTRY_SYMBOLS_H */
