/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sums of one series: its observations, added up by what they have in common. Adding to them is
 * all that is done for each observation, and they grow only with the number of different ones.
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

/* A moment is what is kept of a single observation, for a timeline. */
struct moment {
	u64 time, period;
	u32 sum; /* its place in the order of arrival */
};

struct sums {
	const struct layout *layout;
	struct table contexts; /* from a value for each key to a number */
	VEC(union key_value) context_values; /* a value for each key, for each context */
	u32 last_context;
	struct table table;
	struct weight total; /* includes the observations that a filter kept out of the sums */
	VEC(struct moment) moments; /* empty unless the aggregator keeps them */
};

void sums__init(struct sums *sums, const struct layout *layout);
void sums__exit(struct sums *sums);

/* Both return the sum's place in the order of arrival. */
u32 sums__observe(struct sums *sums, struct key_store *store,
		  const struct observation *observation);
u32 sums__add(struct sums *sums, const struct sum *more);

u32 sums__number_context(struct sums *sums, const union key_value *values);

/* Settles the values of the keys that need it. No observation may follow. */
void sums__settle(struct sums *sums, struct key_store *store);

/* Both list all sums->table.count sums, to be freed. Within a context they go by arrival too. */
struct sum *sums__by_arrival(const struct sums *sums);
struct sum *sums__by_context(const struct sums *sums);

/* Returns a context's value for each key. Those of KEY_SITE keys are zero. */
static inline const union key_value *sums__context(const struct sums *sums, u32 context)
{
	return sums->context_values.items + (size_t)context * layout__row_size(sums->layout);
}

#endif /* FAULTLINE_AGGREGATE_SUMS_H */
