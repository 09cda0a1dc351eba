/* SPDX-License-Identifier: GPL-2.0-only */
/* Drops the frames and stacks that are no longer wanted, and numbers the rest anew. */
#ifndef FAULTLINE_RESOLVE_SWEEP_H
#define FAULTLINE_RESOLVE_SWEEP_H

#include "resolve/frames.h"
#include "resolve/stacks.h"

/* The binaries of the frames that stay are given to binary__keep(). */
void survivors__renumber(const struct survivors *survivors, struct frames *frames,
			 struct stacks *stacks);

#endif /* FAULTLINE_RESOLVE_SWEEP_H */
