/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of times or numbers, as options name them. All zeroes is an empty one. */
#ifndef FAULTLINE_AGGREGATE_RANGES_H
#define FAULTLINE_AGGREGATE_RANGES_H

#include "perfdata/recording.h"

/* Both ends count. */
struct range {
	u64 first, last;
};

struct ranges {
	VEC(struct range) list;
};

/*
 * Takes "START,END START,END..." in seconds, where either end may be left out, or shares of the
 * recording joined by commas: "10%" (the first tenth), "10%/2" (the second), "30%-40%".
 */
int ranges__parse_times(struct ranges *ranges, const char *text, const struct recording *recording,
			struct error *err);

/* Takes numbers and ranges of them: "0,2-3". */
int ranges__parse_numbers(struct ranges *ranges, const char *text, struct error *err);

/* Returns how many of the values in [@start, @end) are in a set of times. */
u64 ranges__overlap(const struct ranges *ranges, u64 start, u64 end);

static inline bool ranges__contain(const struct ranges *ranges, u64 value)
{
	vec__for_each(&ranges->list, range) {
		if (value >= range->first && value <= range->last)
			return true;
	}
	return false;
}

#endif /* FAULTLINE_AGGREGATE_RANGES_H */
