/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel holds while nothing runs. Two of these show a leak in between. */
#ifndef STRESS_CENSUS_H
#define STRESS_CENSUS_H

#include <stddef.h>

#define MAX_GAUGES 512

struct gauge {
	char name[64];
	long value;
	/* By how much it varies without a leak, however long the run. */
	long slack;
};

struct census {
	struct gauge gauges[MAX_GAUGES];
	size_t count;
};

/* Fails unless every feature is off, and the kernel has found nothing wrong with itself. */
void check_at_rest(void);

void census__take(struct census *census);

/* Fails if the kernel now holds more than @before, beyond the slack. */
void census__check_again(const struct census *before);

#endif /* STRESS_CENSUS_H */
