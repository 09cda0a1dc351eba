// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/decay.h"

#include "aggregate/key_values.h"

/* A sum with less than this part of the total is too small to be seen by itself. */
#define MINOR_PART 1000

struct sums {
	struct sum *items;
	size_t count, capacity;
};

int decay__init(struct decay *decay, struct report *report, const struct report_options *options,
		struct error *err)
{
	vec__for_each(&report->layout.keys, key) {
		if (key->type == &data_values || sort_key__is_of_branches(key))
			return error__usage(
				err,
				"a live profile cannot have the key %s. Use `faultline record` and `faultline report`.",
				key->name);
	}
	*decay = (struct decay){ .report = report, .sites = options->sites };
	report->arrivals = xcalloc(report->events->list.count, sizeof(struct tally));
	for (size_t i = 0; i < report->events->list.count; i++) {
		tally__init(vec__add(&report->tallies), &report->layout);
		tally__init(&report->arrivals[i], &report->layout);
	}
	return 0;
}

void decay__exit(struct decay *decay)
{
	struct report *report = decay->report;

	if (!report)
		return;
	for (size_t i = 0; i < report->tallies.count; i++)
		tally__exit(&report->arrivals[i]);
	free(report->arrivals);
	report->arrivals = NULL;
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
	} else if (left.samples) {
		left.period = (__uint128_t)weight.period * left.samples / weight.samples;
	}
	return left;
}

/* Gives the sums that are left, and leaves their total in @tally. */
static struct sums fade_tally(struct decay *decay, struct tally *tally, u32 parts)
{
	struct sums sums = { .items = tally__list(tally), .capacity = tally->sums.count };
	struct weight filtered_out = tally->total, total = {};

	for (size_t i = 0; i < tally->sums.count; i++) {
		struct sum sum = sums.items[i];

		filtered_out = weight__minus(filtered_out, sum.weight);
		sum.weight = fade(decay, sum.weight, tally->total.period, parts);
		weight__add(&total, sum.weight);
		if (sum.weight.samples)
			sums.items[sums.count++] = sum;
	}
	weight__add(&total, fade(decay, filtered_out, tally->total.period, parts));
	tally->total = total;
	return sums;
}

/* Moves all of @arrivals to @sums, which are @tally's. */
static void take_in(struct tally *tally, struct sums *sums, struct tally *arrivals)
{
	struct sum *more __autofree = tally__list(arrivals);

	for (size_t i = 0; i < arrivals->sums.count; i++) {
		more[i].key.context =
			tally__number_context(tally, tally__context(arrivals, more[i].key.context));
		vec__push(sums, more[i]);
	}
	weight__add(&tally->total, arrivals->total);
	tally__exit(arrivals);
	tally__init(arrivals, tally->layout);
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

/* Makes @tally anew, with the contexts of @sums but not yet the sums themselves. */
static void move_contexts(struct report *report, const struct key_store *old_store,
			  struct tally *tally, const struct sums *sums)
{
	const struct layout *layout = &report->layout;
	struct tally old = *tally;

	tally__init(tally, layout);
	tally->total = old.total;
	vec__for_each(sums, sum) {
		const union key_value *context = tally__context(&old, sum->key.context);
		union key_value values[MOST_KEYS];

		values[0].number = 0;
		for (size_t i = 0; i < layout->keys.count; i++)
			values[i] = copy_value(&report->store, old_store, &layout->keys.items[i],
					       context[i]);
		sum->key.context = tally__number_context(tally, values);
	}
	tally__exit(&old);
}

static void sweep_profile(struct report *report, const struct sums *sums)
{
	struct survivors survivors = {};

	for (size_t i = 0; i < report->tallies.count; i++) {
		vec__for_each(&sums[i], sum) {
			vec__push(&survivors.frames, &sum->key.frame);
			vec__push(&survivors.stacks, &sum->key.stack);
		}
	}
	resolver__sweep(report->resolver, &survivors);
	filter__forget_frames(report->filter);
	vec__exit(&survivors.frames);
	vec__exit(&survivors.stacks);
}

void decay__step(struct decay *decay, u32 parts)
{
	struct report *report = decay->report;
	struct sums *sums __autofree = xcalloc(report->tallies.count, sizeof(*sums));
	enum label_detail detail = report->labels.detail;
	struct key_store old_store = report->store;

	decay->latest = (struct weight){};
	key_store__init(&report->store, sites__new(report->resolver, &decay->sites));
	labels__exit(&report->labels);
	labels__init(&report->labels, report->store.sites, detail);
	for (size_t i = 0; i < report->tallies.count; i++) {
		struct tally *tally = &report->tallies.items[i];

		sums[i] = fade_tally(decay, tally, parts);
		weight__add(&decay->latest, report->arrivals[i].total);
		take_in(tally, &sums[i], &report->arrivals[i]);
		move_contexts(report, &old_store, tally, &sums[i]);
	}
	sites__delete(old_store.sites);
	key_store__exit(&old_store);

	sweep_profile(report, sums);
	for (size_t i = 0; i < report->tallies.count; i++) {
		vec__for_each(&sums[i], sum)
			tally__add_sum(&report->tallies.items[i], sum);
		vec__exit(&sums[i]);
	}
}
