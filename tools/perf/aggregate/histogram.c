// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/histogram.h"

/* An answer that holds for one context. Sums come by context, so one for each question is enough. */
struct memo {
	u32 stamp; /* the context plus one; 0 for no answer */
	u32 answer;
};

struct memos {
	struct memo *items;
	size_t count, capacity;
};

/* Adds one member's sums to the rows. */
struct builder {
	struct histogram *histogram;
	struct sites *sites;
	struct table *row_numbers;
	size_t member;
	const struct sums *sums;
	struct call_paths *paths;
	u32 context;
	struct memos rows, steps; /* by site */
	struct memos nodes[2]; /* by stack, for whole and for truncated ones */
	VEC(u32) pending; /* stacks */
};

static struct memo *memos__at(struct memos *memos, u32 index)
{
	while (memos->count <= index)
		vec__add(memos);
	return &memos->items[index];
}

static u32 add_row(struct histogram *histogram, const union key_value *values,
		   const struct site *site)
{
	size_t size = histogram->layout->keys.count * sizeof(*values);
	struct arena *arena = &histogram->arena;
	struct row *row = arena__alloc(arena, sizeof(*row));

	row->number = histogram->rows.count;
	row->unresolved = !site->function->name;
	row->values = memcpy(arena__alloc(arena, size), values, size);
	row->amounts = arena__alloc(arena, histogram->members.count * sizeof(struct amounts));
	vec__push(&histogram->rows, row);
	return row->number;
}

bool histogram__covers(const struct histogram *histogram, const union key_value *context)
{
	const struct focus *focus = &histogram->options.focus;

	return !focus->on_thread || context[histogram->layout->keys.count - 1].number == focus->tid;
}

static bool accepts_site(const struct builder *builder, const struct site *site)
{
	const char *binary = builder->histogram->options.focus.binary;

	return !resolver__frame(sites__resolver(builder->sites), site->frame).boundary &&
	       filter__accepts_frame(builder->histogram->filter, site->frame) &&
	       (!binary || !strcmp(binary, sites__binary_name(builder->sites, site)));
}

static u32 find_row(struct builder *builder, struct site *site)
{
	const struct layout *layout = builder->histogram->layout;
	union key_value values[MOST_KEYS];
	u32 *number;
	bool added;

	if (!accepts_site(builder, site))
		return NO_ROW;
	memcpy(values, sums__context(builder->sums, builder->context),
	       layout__row_size(layout) * sizeof(*values));
	for (size_t i = 0; i < layout->keys.count; i++) {
		if (layout->keys.items[i].subject == KEY_SITE)
			values[i] = layout->keys.items[i].of_site(builder->sites, site);
	}
	if (layout->has_thread_key)
		values[layout->keys.count - 1].number = 0;
	number = table__get(builder->row_numbers, values, &added);
	if (added)
		*number = add_row(builder->histogram, values, site);
	return *number;
}

static u32 row_of(struct builder *builder, struct site *site)
{
	struct memo *memo = memos__at(&builder->rows, site->number);

	if (memo->stamp != builder->context + 1)
		*memo = (struct memo){ builder->context + 1, find_row(builder, site) };
	return memo->answer;
}

/* Without children, no row counts the frames of a chain, and all contexts have the same paths. */
static u32 path_stamp(const struct builder *builder)
{
	return builder->histogram->options.children ? builder->context + 1 : 1;
}

static u32 step_of(struct builder *builder, struct site *site)
{
	const struct histogram *histogram = builder->histogram;
	struct memo *memo = memos__at(&builder->steps, site->number);

	if (memo->stamp != path_stamp(builder)) {
		struct step step = {
			.label =
				histogram->options.graphs ? labels__of(histogram->labels, site) : 0,
			.row = histogram->options.children ? row_of(builder, site) : NO_ROW,
		};

		*memo = (struct memo){ path_stamp(builder),
				       call_paths__number_step(builder->paths, step) };
	}
	return memo->answer;
}

static u32 path_start(struct builder *builder, bool truncated)
{
	const struct step mark = { LABEL_TRUNCATED, NO_ROW };

	if (!truncated)
		return PATH_ROOT;
	return call_paths__extend(builder->paths, PATH_ROOT,
				  call_paths__number_step(builder->paths, mark));
}

/* Goes outwards to a stack whose path is known, and adds the frames from there. */
static u32 path_of(struct builder *builder, const struct sum_key *key)
{
	const struct resolver *resolver = sites__resolver(builder->sites);
	struct memos *nodes = &builder->nodes[key->truncated];
	u32 stack = key->stack, stamp = path_stamp(builder), node;

	for (; stack != STACK_EMPTY && memos__at(nodes, stack)->stamp != stamp;
	     stack = resolver__stack(resolver, stack).callers)
		vec__push(&builder->pending, stack);
	node = stack == STACK_EMPTY ? path_start(builder, key->truncated) :
				      nodes->items[stack].answer;
	while (builder->pending.count) {
		struct site *site;

		stack = builder->pending.items[--builder->pending.count];
		site = sites__outermost(builder->sites, resolver__stack(resolver, stack).frame);
		for (; site; site = site->callee)
			node = call_paths__extend(builder->paths, node, step_of(builder, site));
		nodes->items[stack] = (struct memo){ stamp, node };
	}
	return node;
}

static void add_sum(struct builder *builder, const struct sum *sum)
{
	struct histogram *histogram = builder->histogram;
	struct site *site = sites__whole(builder->sites, sum->key.frame);
	u32 row;

	builder->context = sum->key.context;
	row = row_of(builder, site);
	if (row != NO_ROW) {
		struct amounts *amounts = &histogram->rows.items[row]->amounts[builder->member];

		weight__add(&amounts->self, sum->weight);
		if (site->function->cpumode == PERF_RECORD_MISC_KERNEL)
			amounts->kernel += sum->weight.period;
		else if (site->function->cpumode == PERF_RECORD_MISC_USER)
			amounts->user += sum->weight.period;
	}
	if (builder->paths)
		vec__push(&builder->paths->ends, { sum->weight, path_of(builder, &sum->key), row });
}

static void add_sums(struct builder *builder)
{
	struct sum *list __autofree = sums__by_context(builder->sums);

	for (size_t i = 0; i < builder->sums->table.count; i++) {
		if (histogram__covers(builder->histogram,
				      sums__context(builder->sums, list[i].key.context)))
			add_sum(builder, &list[i]);
	}
	vec__exit(&builder->rows);
	vec__exit(&builder->steps);
	vec__exit(&builder->nodes[0]);
	vec__exit(&builder->nodes[1]);
	vec__exit(&builder->pending);
}

static void add_member(struct histogram *histogram, struct table *row_numbers, size_t index)
{
	struct call_paths *paths = &histogram->paths;
	struct member *member = &histogram->members.items[index];
	struct builder builder = {
		.histogram = histogram,
		.sites = histogram->store->sites,
		.row_numbers = row_numbers,
		.member = index,
		.sums = member->sums,
	};
	struct weight shown = {};

	if (histogram->options.children || (histogram->options.graphs && !index))
		builder.paths = paths;
	call_paths__exit(paths);
	call_paths__init(paths);
	add_sums(&builder);
	call_paths__finish(paths, histogram->rows.count);
	vec__for_each(&histogram->rows, row) {
		(*row)->amounts[index].children = paths->rows[(*row)->number].children.period;
		weight__add(&shown, (*row)->amounts[index].self);
	}
	member->total = histogram->options.relative ? shown : member->sums->total;
}

u64 amounts__get(const struct amounts *amounts, enum metric metric)
{
	switch (metric) {
	case METRIC_CHILDREN:
		return amounts->children;
	case METRIC_KERNEL:
		return amounts->kernel;
	case METRIC_USER:
		return amounts->user;
	case METRIC_SAMPLES:
		return amounts->self.samples;
	default:
		return amounts->self.period;
	}
}

/* Of two rows with the same children, one probably calls the other. The caller goes first. */
static int compare_depths(const struct histogram *histogram, const struct row *a,
			  const struct row *b)
{
	const struct row_paths *first = &histogram->paths.rows[a->number];
	const struct row_paths *second = &histogram->paths.rows[b->number];

	if (histogram->options.inward)
		return compare_u64(second->longest_inward, first->longest_inward);
	return compare_u64(first->longest_outward, second->longest_outward);
}

static int compare_metric(const struct histogram *histogram, enum metric metric,
			  const struct row *a, const struct row *b)
{
	int order = 0;

	for (size_t i = 0; !order && i < histogram->members.count; i++)
		order = compare_u64(amounts__get(&b->amounts[i], metric),
				    amounts__get(&a->amounts[i], metric));
	if (!order && metric == METRIC_CHILDREN && histogram->options.graphs)
		order = compare_depths(histogram, a, b);
	return order;
}

static int compare_rows(const void *first, const void *second, void *argument)
{
	const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
	const struct histogram *histogram = argument;

	vec__for_each(&histogram->layout->order, column) {
		u32 key = column->key;
		int order = 0;

		if (column->metric)
			order = compare_metric(histogram, column->metric, a, b);
		else if (a->values[key].number != b->values[key].number)
			order = histogram->layout->keys.items[key].type->compare(a->values[key],
										 b->values[key]);
		if (order)
			return order;
	}
	return compare_u64(a->number, b->number);
}

void histogram__build(struct histogram *histogram)
{
	struct table row_numbers;

	table__init(&row_numbers, layout__row_size(histogram->layout) * sizeof(union key_value),
		    sizeof(u32));
	/* The first member comes last, so that its paths know of every row. */
	for (size_t i = histogram->members.count; i--;)
		add_member(histogram, &row_numbers, i);
	table__exit(&row_numbers);
	if (histogram->rows.count)
		qsort_r(histogram->rows.items, histogram->rows.count, sizeof(struct row *),
			compare_rows, histogram);
}

void histogram__exit(struct histogram *histogram)
{
	vec__exit(&histogram->members);
	vec__exit(&histogram->rows);
	call_paths__exit(&histogram->paths);
	arena__exit(&histogram->arena);
}

bool histogram__has_samples(const struct histogram *histogram)
{
	vec__for_each(&histogram->members, member) {
		if (member->sums->total.samples)
			return true;
	}
	return false;
}

/* perf compares in single precision, which decides for a row that lies on the limit. */
bool histogram__reaches(const struct histogram *histogram, const struct row *row, double percent)
{
	u64 period =
		histogram->options.children ? row->amounts->children : row->amounts->self.period;

	return (float)percent_of(period, histogram->members.items[0].total.period) >=
	       (float)percent;
}
