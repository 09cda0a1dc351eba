/* SPDX-License-Identifier: GPL-2.0-only */
/* The two ends of a branch, each in its own address space. */
#ifndef FAULTLINE_RESOLVE_BRANCH_H
#define FAULTLINE_RESOLVE_BRANCH_H

#include "arch/branch_kind.h"
#include "resolve/resolver.h"

struct branch {
	u32 from, to; /* frames */
	enum branch_kind kind;
	bool ends_trace;
};

static inline bool branch__enters(const struct branch *branch)
{
	return branch->kind == BRANCH_CALL || branch->kind == BRANCH_SYSCALL ||
	       branch->kind == BRANCH_INTERRUPT;
}

static inline bool branch__leaves(const struct branch *branch)
{
	return branch->kind == BRANCH_RETURN || branch->kind == BRANCH_FROM_KERNEL;
}

/* The frame of one end of a branch, which does not say which mode it is in. */
u32 resolver__branch_frame(struct resolver *resolver, const struct item *item, u64 address);

/* For a sample of an event that traces branches. */
struct branch resolver__sample_branch(struct resolver *resolver, const struct item *item);

#endif /* FAULTLINE_RESOLVE_BRANCH_H */
