/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions through which Linux enters and leaves interrupts and traps, on every architecture. */
#ifndef FAULTLINE_PROFILE_ENTRY_SYMBOLS_H
#define FAULTLINE_PROFILE_ENTRY_SYMBOLS_H

#include "event/context.h"

/*
 * The context that a function and its callees are in; CONTEXT_UNKNOWN if its name does not tell.
 * CONTEXT_KERNEL is for the task's own work on the way out of an interrupt, such as preemption.
 */
enum context entry_symbol__context(const char *name);

/* True for code that the CPU enters by itself, so that the next frame is no return address. */
bool entry_symbol__is_vector(const char *name);

#endif /* FAULTLINE_PROFILE_ENTRY_SYMBOLS_H */
