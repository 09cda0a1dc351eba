// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/latency.h"

/* Each power of two is cut into 64 buckets, so a bucket's middle is within 1/128 of all in it. */
#define STEP_BITS 6
#define STEPS (1U << STEP_BITS)
#define BUCKETS ((64 - STEP_BITS + 1) * STEPS)

static u32 bucket_of(u64 ns)
{
	u32 shift = ns < STEPS ? 0 : 63 - __builtin_clzll(ns) - STEP_BITS;

	return shift * STEPS + (ns >> shift);
}

static u64 middle_of(u32 bucket)
{
	u32 shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((u64)(bucket - shift * STEPS) << shift) + (1ULL << shift) / 2;
}

static void use_buckets(struct latency *latency)
{
	if (latency->buckets)
		return;
	latency->buckets = xcalloc(BUCKETS, sizeof(*latency->buckets));
	vec__for_each(&latency->values, value)
		latency->buckets[bucket_of(*value)]++;
	vec__exit(&latency->values);
}

static void add_figures(struct latency *latency, u64 count, u64 total_ns, u64 min_ns, u64 max_ns)
{
	latency->min_ns = latency->count ? min_u64(latency->min_ns, min_ns) : min_ns;
	latency->max_ns = max_u64(latency->max_ns, max_ns);
	latency->count += count;
	latency->total_ns += total_ns;
}

void latency__add(struct latency *latency, u64 ns)
{
	add_figures(latency, 1, ns, ns, ns);
	if (latency->count <= LATENCY_EXACT_LIMIT) {
		vec__push(&latency->values, ns);
		latency->sorted = false;
		return;
	}
	use_buckets(latency);
	latency->buckets[bucket_of(ns)]++;
}

void latency__absorb(struct latency *latency, struct latency *from)
{
	vec__for_each(&from->values, value)
		latency__add(latency, *value);
	if (from->buckets) {
		use_buckets(latency);
		add_figures(latency, from->count, from->total_ns, from->min_ns, from->max_ns);
		for (u32 i = 0; i < BUCKETS; i++)
			latency->buckets[i] += from->buckets[i];
	}
	latency__exit(from);
}

static int compare_values(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

u64 latency__percentile(struct latency *latency, unsigned int percent)
{
	return latency__at_rank(latency, max_u64((latency->count * percent + 99) / 100, 1));
}

u64 latency__at_rank(struct latency *latency, u64 rank)
{
	u32 bucket = 0;

	if (!latency->count)
		return 0;
	if (!latency->buckets) {
		if (!latency->sorted)
			vec__sort(&latency->values, compare_values);
		latency->sorted = true;
		return latency->values.items[rank - 1];
	}
	for (; latency->buckets[bucket] < rank; bucket++)
		rank -= latency->buckets[bucket];
	return min_u64(max_u64(middle_of(bucket), latency->min_ns), latency->max_ns);
}

void latency__exit(struct latency *latency)
{
	vec__exit(&latency->values);
	free(latency->buckets);
	*latency = (struct latency){};
}
