// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/decay.h"

/* A sum with less than this part of the total is too small to be seen by itself. */
#define MINOR_PART 1000

struct sum_list {
	struct sum *items;
	size_t count, capacity;
};

int decay__init(struct decay *decay, struct aggregator *aggregator, struct error *err)
{
	vec__for_each(&aggregator->layout.keys, key) {
		if (key->type == &data_values || sort_key__is_of_branches(key))
			return error__usage(
				err,
				"a live profile cannot have the key %s. Use `faultline record` and `faultline report`.",
				key->name);
	}
	*decay = (struct decay){ .aggregator = aggregator };
	aggregator->arrivals = xcalloc(aggregator->series.count, sizeof(struct sums));
	for (size_t i = 0; i < aggregator->series.count; i++)
		sums__init(&aggregator->arrivals[i], &aggregator->layout);
	return 0;
}

void decay__exit(struct decay *decay)
{
	struct aggregator *aggregator = decay->aggregator;

	if (!aggregator)
		return;
	for (size_t i = 0; i < aggregator->series.count; i++)
		sums__exit(&aggregator->arrivals[i]);
	free(aggregator->arrivals);
	aggregator->arrivals = NULL;
}

/* Rounds up or down by chance. Always rounding down would wipe out a row that is many small sums. */
static u64 scale(struct decay *decay, u64 value, u32 parts)
{
	decay->dice = decay->dice * 6364136223846793005ULL + 1442695040888963407ULL;
	return ((__uint128_t)value * parts + (decay->dice >> 32) % DECAY_PARTS) / DECAY_PARTS;
}

/* A minor sum loses whole samples, so that it soon goes. Others shrink smoothly. */
static struct weight fade(struct decay *decay, struct weight weight, u64 total, u32 parts)
{
	struct weight left = { .samples = scale(decay, weight.samples, parts) };

	if (weight.period > total / MINOR_PART && weight.period > weight.samples) {
		left.period = scale(decay, weight.period, parts);
		left.samples = min_u64(left.samples ?: 1, left.period);
	} else if (weight.samples) {
		left.period = (__uint128_t)weight.period * left.samples / weight.samples;
	}
	return left;
}

/* Gives the sums that are left, and leaves their total in @sums. */
static struct sum_list fade_all(struct decay *decay, struct sums *sums, u32 parts)
{
	struct sum_list list = { .items = sums__by_context(sums), .capacity = sums->table.count };
	struct weight filtered_out = sums->total, total = {};

	for (size_t i = 0; i < sums->table.count; i++) {
		struct sum sum = list.items[i];

		/* An observation that was split counts in several sums, but only once in the total. */
		filtered_out.samples = excess(filtered_out.samples, sum.weight.samples);
		filtered_out.period -= sum.weight.period;
		sum.weight = fade(decay, sum.weight, sums->total.period, parts);
		weight__add(&total, sum.weight);
		if (sum.weight.samples)
			list.items[list.count++] = sum;
	}
	weight__add(&total, fade(decay, filtered_out, sums->total.period, parts));
	sums->total = total;
	return list;
}

/* Moves all of @arrivals to @list, which holds what is left of @sums. */
static void take_in(struct sums *sums, struct sum_list *list, struct sums *arrivals)
{
	struct sum *more __autofree = sums__by_context(arrivals);

	for (size_t i = 0; i < arrivals->table.count; i++) {
		more[i].key.context =
			sums__number_context(sums, sums__context(arrivals, more[i].key.context));
		vec__push(list, more[i]);
	}
	weight__add(&sums->total, arrivals->total);
	sums__exit(arrivals);
	sums__init(arrivals, sums->layout);
}

static void copy_name(struct table *to, const struct table *from, struct sites *sites, u64 id)
{
	*(const char **)table__get(to, &id, NULL) =
		sites__intern(sites, *(const char **)table__find(from, &id));
}

static union key_value copy_value(struct key_store *to, const struct key_store *from,
				  const struct sort_key *key, union key_value value)
{
	if (key->subject == KEY_SITE)
		return value;
	if ((key->type == &name_values || key->type == &line_values) && value.text)
		value.text = sites__intern(to->sites, value.text);
	else if (key->type == &thread_values)
		copy_name(&to->thread_names, &from->thread_names, to->sites, value.number);
	else if (key->type == &process_values)
		copy_name(&to->process_names, &from->process_names, to->sites, value.number);
	return value;
}

/* Makes @sums anew, with the contexts of @list but not yet its sums. */
static void move_contexts(struct aggregator *aggregator, const struct key_store *old_store,
			  struct sums *sums, const struct sum_list *list)
{
	const struct layout *layout = &aggregator->layout;
	struct sums old = *sums;

	sums__init(sums, layout);
	sums->total = old.total;
	vec__for_each(list, sum) {
		const union key_value *context = sums__context(&old, sum->key.context);
		union key_value values[MOST_KEYS];

		values[0].number = 0;
		for (size_t i = 0; i < layout->keys.count; i++)
			values[i] = copy_value(&aggregator->store, old_store,
					       &layout->keys.items[i], context[i]);
		sum->key.context = sums__number_context(sums, values);
	}
	sums__exit(&old);
}

static void sweep(struct aggregator *aggregator, const struct sum_list *list)
{
	struct stream *stream = aggregator->stream;
	struct survivors survivors = {};

	for (size_t i = 0; i < aggregator->series.count; i++) {
		vec__for_each(&list[i], sum) {
			vec__push(&survivors.frames, &sum->key.frame);
			vec__push(&survivors.stacks, &sum->key.stack);
		}
	}
	if (stream->forget)
		stream->forget(stream);
	resolver__sweep(stream->resolver, &survivors);
	filter__forget_frames(aggregator->filter);
	vec__exit(&survivors.frames);
	vec__exit(&survivors.stacks);
}

void decay__step(struct decay *decay, u32 parts)
{
	struct aggregator *aggregator = decay->aggregator;
	struct sum_list *list __autofree = xcalloc(aggregator->series.count, sizeof(*list));
	enum label_detail detail = aggregator->labels.detail;
	struct key_store old_store;

	for (size_t i = 0; i < aggregator->series.count; i++)
		sums__settle(&aggregator->arrivals[i], &aggregator->store);
	old_store = aggregator->store;
	decay->latest = (struct weight){};
	key_store__init(&aggregator->store,
			sites__new(aggregator->stream->resolver, &aggregator->options.sites),
			old_store.recording, old_store.bare_symbols);
	labels__exit(&aggregator->labels);
	labels__init(&aggregator->labels, aggregator->store.sites, detail);
	for (size_t i = 0; i < aggregator->series.count; i++) {
		struct sums *sums = &aggregator->series.items[i];

		list[i] = fade_all(decay, sums, parts);
		weight__add(&decay->latest, aggregator->arrivals[i].total);
		take_in(sums, &list[i], &aggregator->arrivals[i]);
		move_contexts(aggregator, &old_store, sums, &list[i]);
	}
	key_store__exit(&old_store);

	sweep(aggregator, list);
	for (size_t i = 0; i < aggregator->series.count; i++) {
		vec__for_each(&list[i], sum)
			sums__add(&aggregator->series.items[i], sum);
		vec__exit(&list[i]);
	}
}
