// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/row_parts.h"

struct stack_answer {
	struct site *site; /* the innermost that belongs to the row, or NULL */
	bool known;
};

struct collector {
	const struct histogram *histogram;
	struct sites *sites;
	const struct row *row;
	const struct site_function *function;
	struct table parts; /* by value */
	VEC(struct stack_answer) answers; /* by stack */
	VEC(u32) pending; /* stacks */
};

static bool has_context(const struct collector *collector, const union key_value *context)
{
	const struct layout *layout = collector->histogram->layout;

	for (size_t i = 0; i < layout->keys.count - layout->has_thread_key; i++) {
		if (layout->keys.items[i].subject != KEY_SITE &&
		    context[i].number != collector->row->values[i].number)
			return false;
	}
	return histogram__covers(collector->histogram, context);
}

static bool has_site(const struct collector *collector, struct site *site)
{
	const struct layout *layout = collector->histogram->layout;
	const struct site_function *function = collector->function;

	/* A call graph has one label for a function, wherever it is inlined. */
	if (function)
		return site->function == function ||
		       (function->inlined && site->function->name == function->name);
	for (size_t i = 0; i < layout->keys.count; i++) {
		const struct sort_key *key = &layout->keys.items[i];

		if (key->subject == KEY_SITE &&
		    key->of_site(collector->sites, site).number != collector->row->values[i].number)
			return false;
	}
	return true;
}

/* Goes outwards to a stack whose answer is known, and works out the rest from there. */
static struct site *site_in_stack(struct collector *collector, u32 stack)
{
	const struct resolver *resolver = sites__resolver(collector->sites);
	struct site *found;

	while (collector->answers.count <= stack)
		vec__add(&collector->answers);
	for (; stack != STACK_EMPTY && !collector->answers.items[stack].known;
	     stack = resolver__stack(resolver, stack).callers)
		vec__push(&collector->pending, stack);
	found = collector->answers.items[stack].site;
	while (collector->pending.count) {
		struct site *site;

		stack = collector->pending.items[--collector->pending.count];
		site = sites__outermost(collector->sites, resolver__stack(resolver, stack).frame);
		for (; site; site = site->callee)
			found = has_site(collector, site) ? site : found;
		collector->answers.items[stack] = (struct stack_answer){ found, true };
	}
	return found;
}

static void add_sum(struct collector *collector, const struct sum *sum, const struct sort_key *key)
{
	const struct histogram *histogram = collector->histogram;
	const union key_value *context =
		sums__context(histogram->members.items[0].sums, sum->key.context);
	struct site *own = sites__whole(collector->sites, sum->key.frame), *site = own;
	union key_value value;
	struct row_part *part;

	if (!has_context(collector, context))
		return;
	if (!has_site(collector, own))
		site = site_in_stack(collector, sum->key.stack);
	if (!site)
		return;
	value = key->subject == KEY_SITE ? key->of_site(collector->sites, site) :
					   context[histogram->layout->keys.count - 1];
	part = table__get(&collector->parts, &value, NULL);
	part->value = value;
	part->site = site;
	part->children += sum->weight.period;
	if (site == own)
		part->self += sum->weight.period;
}

static int compare_parts(const void *first, const void *second, void *key)
{
	const struct row_part *a = first, *b = second;
	int order = compare_u64(b->children, a->children) ?: compare_u64(b->self, a->self);

	return order ?: ((const struct sort_key *)key)->type->compare(a->value, b->value);
}

struct row_parts row_parts__collect(const struct histogram *histogram, const struct row *row,
				    const struct site_function *function,
				    const struct sort_key *key)
{
	struct collector collector = {
		.histogram = histogram,
		.sites = histogram->store->sites,
		.row = row,
		.function = function,
	};
	const struct sums *sums = histogram->members.items[0].sums;
	struct sum *list __autofree = sums__by_context(sums);
	struct row_parts parts = {};
	const struct row_part *part;

	table__init(&collector.parts, sizeof(union key_value), sizeof(*part));
	for (size_t i = 0; i < sums->table.count; i++)
		add_sum(&collector, &list[i], key);
	table__for_each(&collector.parts, part)
		vec__push(&parts, *part);
	if (parts.count)
		qsort_r(parts.items, parts.count, sizeof(*part), compare_parts, (void *)key);
	table__exit(&collector.parts);
	vec__exit(&collector.answers);
	vec__exit(&collector.pending);
	return parts;
}
