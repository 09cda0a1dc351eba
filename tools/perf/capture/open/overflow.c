// SPDX-License-Identifier: GPL-2.0-only
#include "capture/open/overflow.h"

#include <unistd.h>

#include "base/clock.h"
#include "capture/open/descriptor.h"
#include "capture/ring/ring.h"

#define PERIOD 50000
#define SPINS 20000

/* An emulator on a busy host is late with its interrupts. Only a PMU that has none waits it out. */
#define PATIENCE_NS (NSEC_PER_SEC / 2)

static bool has_sampled(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static bool counts_in_vain(int fd, const struct ring *ring)
{
	u64 start = clock__now(CLOCK_THREAD_CPUTIME_ID), count;

	do {
		for (volatile int spin = 0; spin < SPINS; spin++)
			;
		if (read(fd, &count, sizeof(count)) != sizeof(count) || !count || has_sampled(ring))
			return false;
	} while (clock__now(CLOCK_THREAD_CPUTIME_ID) - start < PATIENCE_NS);
	return true;
}

bool overflow__is_missing(const struct perf_event_attr *kind)
{
	struct perf_event_attr attr = {
		.type = kind->type,
		.config = kind->config,
		.sample_period = PERIOD,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct ring ring = {};
	bool missing;
	int fd;

	if (kind->type != PERF_TYPE_HARDWARE)
		return false;
	fd = descriptor__open(&attr, 0, -1, -1);
	if (fd < 0)
		return false;
	missing = !ring__map(&ring, fd, getpagesize()) && counts_in_vain(fd, &ring);
	ring__unmap(&ring);
	close(fd);
	return missing;
}
