// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/sums.h"

struct sum_value {
	struct weight weight;
	u64 arrival;
};

void tally__init(struct tally *tally, const struct layout *layout)
{
	*tally = (struct tally){ .layout = layout };
	table__init(&tally->contexts, layout__row_size(layout) * sizeof(union key_value),
		    sizeof(u32));
	table__init(&tally->sums, sizeof(struct sum_key), sizeof(struct sum_value));
}

void tally__exit(struct tally *tally)
{
	table__exit(&tally->contexts);
	vec__exit(&tally->context_values);
	table__exit(&tally->sums);
}

u32 tally__number_context(struct tally *tally, const union key_value *values)
{
	bool added;
	u32 *context = table__get(&tally->contexts, values, &added);

	if (added) {
		*context = tally->contexts.count - 1;
		for (size_t i = 0; i < layout__row_size(tally->layout); i++)
			vec__push(&tally->context_values, values[i]);
	}
	return *context;
}

void tally__add_sum(struct tally *tally, const struct sum *more)
{
	bool added;
	struct sum_value *sum = table__get(&tally->sums, &more->key, &added);

	if (added)
		sum->arrival = tally->sums.count - 1;
	weight__add(&sum->weight, more->weight);
}

static u32 find_context(struct tally *tally, struct key_store *store,
			const struct occurrence *occurrence)
{
	const struct layout *layout = tally->layout;
	union key_value values[MOST_KEYS];

	values[0].number = 0;
	for (size_t i = 0; i < layout->keys.count; i++) {
		const struct sort_key *key = &layout->keys.items[i];

		values[i].number = 0;
		if (key->subject != KEY_SITE)
			values[i] = sort_key__value(key, store, occurrence);
	}
	return tally__number_context(tally, values);
}

void tally__add(struct tally *tally, struct key_store *store, const struct occurrence *occurrence,
		struct sum_key key, u64 period)
{
	key.context = find_context(tally, store, occurrence);
	tally__add_sum(tally, &(struct sum){ key, { period, 1 } });
}

/* A counting sort by context, of the sums in the order of their arrival. */
struct sum *tally__list(const struct tally *tally)
{
	const struct sum_value **arrived __autofree = xcalloc(tally->sums.count, sizeof(*arrived));
	size_t *next __autofree = xcalloc(tally->contexts.count + 1, sizeof(*next));
	struct sum *list = xcalloc(tally->sums.count, sizeof(*list));
	const struct sum_value *sum;
	const struct sum_key *key;

	table__for_each(&tally->sums, sum) {
		key = table__key(&tally->sums, sum);
		arrived[sum->arrival] = sum;
		next[key->context + 1]++;
	}
	for (size_t i = 0; i < tally->contexts.count; i++)
		next[i + 1] += next[i];
	for (size_t i = 0; i < tally->sums.count; i++) {
		key = table__key(&tally->sums, arrived[i]);
		list[next[key->context]++] = (struct sum){ *key, arrived[i]->weight };
	}
	return list;
}
