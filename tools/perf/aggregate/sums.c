// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/sums.h"

struct sum_value {
	struct weight weight;
	u64 arrival;
};

void sums__init(struct sums *sums, const struct layout *layout)
{
	*sums = (struct sums){ .layout = layout };
	table__init(&sums->contexts, layout__row_size(layout) * sizeof(union key_value),
		    sizeof(u32));
	table__init(&sums->table, sizeof(struct sum_key), sizeof(struct sum_value));
}

void sums__exit(struct sums *sums)
{
	table__exit(&sums->contexts);
	vec__exit(&sums->context_values);
	table__exit(&sums->table);
	vec__exit(&sums->moments);
}

u32 sums__number_context(struct sums *sums, const union key_value *values)
{
	size_t size = layout__row_size(sums->layout) * sizeof(*values);
	u32 *context;
	bool added;

	/* Observations come in runs from one thread, and comparing is quicker than hashing. */
	if (sums->contexts.count && !memcmp(values, sums__context(sums, sums->last_context), size))
		return sums->last_context;
	context = table__get(&sums->contexts, values, &added);
	if (added) {
		*context = sums->contexts.count - 1;
		for (size_t i = 0; i < layout__row_size(sums->layout); i++)
			vec__push(&sums->context_values, values[i]);
	}
	return sums->last_context = *context;
}

u32 sums__add(struct sums *sums, const struct sum *more)
{
	bool added;
	struct sum_value *sum = table__get(&sums->table, &more->key, &added);

	if (added)
		sum->arrival = sums->table.count - 1;
	weight__add(&sum->weight, more->weight);
	return sum->arrival;
}

u32 sums__observe(struct sums *sums, struct key_store *store, const struct observation *observation)
{
	const struct layout *layout = sums->layout;
	union key_value values[MOST_KEYS];
	struct sum sum = {
		.key = { 0, observation->frame, observation->stack, observation->truncated },
		.weight = { observation->weight, 1 },
	};

	values[0].number = 0;
	for (size_t i = 0; i < layout->keys.count; i++) {
		const struct sort_key *key = &layout->keys.items[i];

		values[i].number = 0;
		if (key->subject != KEY_SITE)
			values[i] = sort_key__value(key, store, observation);
	}
	sum.key.context = sums__number_context(sums, values);
	return sums__add(sums, &sum);
}

/* Contexts that become equal keep their own numbers, and meet in a histogram's rows. */
void sums__settle(struct sums *sums, struct key_store *store)
{
	const struct layout *layout = sums->layout;

	for (size_t i = 0; i < layout->keys.count; i++) {
		const struct sort_key *key = &layout->keys.items[i];
		union key_value *values = sums->context_values.items;

		for (size_t at = i; key->settle && at < sums->context_values.count;
		     at += layout->keys.count)
			values[at] = key->settle(store, values[at]);
	}
}

struct sum *sums__by_arrival(const struct sums *sums)
{
	struct sum *list = xcalloc(sums->table.count, sizeof(*list));
	const struct sum_value *sum;

	table__for_each(&sums->table, sum) {
		const struct sum_key *key = table__key(&sums->table, sum);

		list[sum->arrival] = (struct sum){ *key, sum->weight };
	}
	return list;
}

/* This is a counting sort, so it keeps the order of arrival. */
struct sum *sums__by_context(const struct sums *sums)
{
	size_t *next __autofree = xcalloc(sums->contexts.count + 1, sizeof(*next));
	struct sum *arrived __autofree = sums__by_arrival(sums);
	struct sum *list = xcalloc(sums->table.count, sizeof(*list));

	for (size_t i = 0; i < sums->table.count; i++)
		next[arrived[i].key.context + 1]++;
	for (size_t i = 0; i < sums->contexts.count; i++)
		next[i + 1] += next[i];
	for (size_t i = 0; i < sums->table.count; i++)
		list[next[arrived[i].key.context]++] = arrived[i];
	return list;
}
