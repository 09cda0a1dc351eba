/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULTLINE_BASE_CLOCK_H
#define FAULTLINE_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

static inline u64 clock__now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif /* FAULTLINE_BASE_CLOCK_H */
