// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

s64 clock__offset(s32 pid, clockid_t clock)
{
	char *path __autofree = pid ? xasprintf("/proc/%d/timens_offsets", pid) :
				      xstrdup("/proc/self/timens_offsets");
	char *text __autofree = file__read(path, 256, NULL);
	const char *line =
		text ? strstr(text, clock == CLOCK_BOOTTIME ? "boottime" : "monotonic") : NULL;
	s64 seconds, ns;

	if (!line || sscanf(line, "%*s %lld %lld", &seconds, &ns) != 2)
		return pid ? clock__offset(0, clock) : 0;
	return seconds * (s64)NSEC_PER_SEC + ns;
}

/* Every thread that finds the offset unknown stores the same value. */
static s64 own_offset(clockid_t clock)
{
	static s64 offsets[2] = { LLONG_MIN, LLONG_MIN };
	s64 *known = &offsets[clock == CLOCK_BOOTTIME];
	s64 offset = __atomic_load_n(known, __ATOMIC_RELAXED);

	if (offset == LLONG_MIN) {
		offset = clock__offset(0, clock);
		__atomic_store_n(known, offset, __ATOMIC_RELAXED);
	}
	return offset;
}

u64 clock__now(clockid_t clock)
{
	bool is_moved =
		clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME;
	s64 offset = is_moved ? own_offset(clock) : 0;
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : clock__ns(now) - offset;
}
