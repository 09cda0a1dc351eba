/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How deep each thread is in its calls, by its branches. Filters and gaps hide returns, so the
 * depth is put right whenever a thread turns up in a function that is waiting for a call to end.
 */
#ifndef FAULTLINE_SCRIPT_CALL_DEPTH_H
#define FAULTLINE_SCRIPT_CALL_DEPTH_H

#include "resolve/branch.h"

struct call_depths {
	struct resolver *resolver;
	struct table threads;
};

void call_depths__init(struct call_depths *depths, struct resolver *resolver);
void call_depths__exit(struct call_depths *depths);

/* Takes each of a thread's branches in order. A call and its return get the same depth. */
size_t call_depths__follow(struct call_depths *depths, s32 tid, const struct branch *branch);

/* For a thread that has exited or called exec. */
void call_depths__forget(struct call_depths *depths, s32 tid);

static inline bool branch__enters(const struct branch *branch)
{
	return branch->kind == BRANCH_CALL || branch->kind == BRANCH_SYSCALL ||
	       branch->kind == BRANCH_INTERRUPT;
}

static inline bool branch__leaves(const struct branch *branch)
{
	return branch->kind == BRANCH_RETURN || branch->kind == BRANCH_FROM_KERNEL;
}

#endif /* FAULTLINE_SCRIPT_CALL_DEPTH_H */
