/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULTLINE_BASE_CLOCK_H
#define FAULTLINE_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 clock__ns(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline u64 clock__now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return clock__ns(now);
}

#endif /* FAULTLINE_BASE_CLOCK_H */
