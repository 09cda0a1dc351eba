/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULTLINE_BASE_CLOCK_H
#define FAULTLINE_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 clock__ns(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/*
 * Reads a clock as the kernel does when it stamps a record, which is without the offset of our time
 * namespace. Returns 0 for a clock that does not exist.
 */
u64 clock__now(clockid_t clock);

/*
 * Returns how far a time namespace puts a process's clock ahead. For a process that has ended, or for
 * a @pid of 0, it returns our own offset.
 */
s64 clock__offset(s32 pid, clockid_t clock);

#endif /* FAULTLINE_BASE_CLOCK_H */
