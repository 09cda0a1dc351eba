/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes one row of a histogram apart by a key that the histogram does not have. */
#ifndef FAULTLINE_AGGREGATE_ROW_PARTS_H
#define FAULTLINE_AGGREGATE_ROW_PARTS_H

#include "aggregate/histogram.h"

struct row_part {
	union key_value value;
	struct site *site; /* one of those that have this value */
	u64 self, children; /* periods; the second includes the first */
};

struct row_parts {
	struct row_part *items;
	size_t count, capacity;
};

/*
 * Gives the parts of the first member, the largest first, for vec__exit(). @key is a KEY_SITE, or
 * the layout's thread key. With @function, that takes the place of the row's own code.
 */
struct row_parts row_parts__collect(const struct histogram *histogram, const struct row *row,
				    const struct site_function *function,
				    const struct sort_key *key);

#endif /* FAULTLINE_AGGREGATE_ROW_PARTS_H */
