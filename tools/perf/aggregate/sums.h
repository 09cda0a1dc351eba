/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One event's samples, added up by what they have in common. It is all that is done for each
 * sample, and grows only with the number of different ones.
 */
#ifndef FAULTLINE_AGGREGATE_SUMS_H
#define FAULTLINE_AGGREGATE_SUMS_H

#include "aggregate/layout.h"

struct sum_key {
	u32 context; /* numbers the values of the keys that are not of sites */
	u32 frame;
	u32 stack;
	u32 truncated;
};

struct sum {
	struct sum_key key;
	struct weight weight;
};

struct tally {
	const struct layout *layout;
	struct table contexts; /* a value for each key -> a number */
	VEC(union key_value) context_values; /* a value for each key, for each context */
	struct table sums;
	struct weight total; /* with the samples that a filter kept out of the sums */
};

void tally__init(struct tally *tally, const struct layout *layout);
void tally__exit(struct tally *tally);

/* It fills in @key.context. */
void tally__add(struct tally *tally, struct key_store *store, const struct occurrence *occurrence,
		struct sum_key key, u64 period);

/* The two steps of that, for what has been added up already. */
u32 tally__number_context(struct tally *tally, const union key_value *values);
void tally__add_sum(struct tally *tally, const struct sum *more);

/* All tally->sums.count of them, to be freed. They go by context, and then by first sample. */
struct sum *tally__list(const struct tally *tally);

/* Those of KEY_SITE keys are zero. */
static inline const union key_value *tally__context(const struct tally *tally, u32 context)
{
	return tally->context_values.items + (size_t)context * layout__row_size(tally->layout);
}

#endif /* FAULTLINE_AGGREGATE_SUMS_H */
