/* SPDX-License-Identifier: GPL-2.0-only */
/* What a set of samples adds up to. Sums wrap around, so a part may be taken away before it is added. */
#ifndef FAULTLINE_AGGREGATE_WEIGHT_H
#define FAULTLINE_AGGREGATE_WEIGHT_H

#include "base/types.h"

struct weight {
	u64 period;
	u64 samples;
};

static inline void weight__add(struct weight *weight, struct weight more)
{
	weight->period += more.period;
	weight->samples += more.samples;
}

static inline struct weight weight__minus(struct weight a, struct weight b)
{
	return (struct weight){ a.period - b.period, a.samples - b.samples };
}

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

#endif /* FAULTLINE_AGGREGATE_WEIGHT_H */
