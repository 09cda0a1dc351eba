// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison.h"

#include <math.h>

void comparison__init(struct comparison *comparison, const struct comparison_options *options,
		      size_t recordings)
{
	*comparison = (struct comparison){ .options = *options, .recordings = recordings };
	comparison->totals = arena__alloc(&comparison->arena, recordings * sizeof(struct weight));
	table__init(&comparison->positions, sizeof(u64), sizeof(size_t));
}

void comparison__exit(struct comparison *comparison)
{
	vec__exit(&comparison->headers);
	vec__exit(&comparison->rows);
	table__exit(&comparison->positions);
	names__exit(&comparison->names);
	arena__exit(&comparison->arena);
}

void comparison__add(struct comparison *comparison, size_t recording, struct out *names,
		     struct weight weight)
{
	const char *text = names__intern(&comparison->names, out__terminate(names));
	bool added;
	size_t *position = table__get(&comparison->positions, &(u64){ (size_t)text }, &added);

	if (added) {
		size_t size = comparison->recordings * sizeof(weight);

		*position = comparison->rows.count;
		vec__push(&comparison->rows, { text, arena__alloc(&comparison->arena, size) });
	}
	weight__add(&comparison->rows.items[*position].weights[recording], weight);
	names->size = 0;
}

void comparison__add_histogram(struct comparison *comparison, size_t recording,
			       const struct histogram *histogram)
{
	const struct layout *layout = histogram->layout;
	struct out names __cleanup(out__exit) = OUT_MEMORY;

	comparison->totals[recording] = histogram->members.items[0].total;
	for (size_t i = comparison->headers.count; i < layout->keys.count; i++)
		vec__push(&comparison->headers,
			  names__intern(&comparison->names, layout->keys.items[i].header));
	vec__for_each(&histogram->rows, each) {
		const struct row *row = *each;

		for (size_t i = 0; i < layout->keys.count; i++) {
			layout->keys.items[i].type->print(&names, histogram->store, row->values[i],
							  row->amounts->self);
			out__char(&names, NAME_END);
		}
		comparison__add(comparison, recording, &names, row->amounts->self);
	}
}

double comparison__amount(const struct comparison *comparison, const struct compared_row *row,
			  size_t recording)
{
	u64 period = row->weights[recording].period;

	if (comparison->of_faults)
		return (double)period;
	return percent_of(period, comparison->totals[recording].period);
}

bool comparison__compute(const struct comparison *comparison, const struct compared_row *row,
			 size_t recording, double *result)
{
	const struct comparison_options *options = &comparison->options;
	double base = (double)row->weights[0].period,
	       other = (double)row->weights[recording].period;

	switch (options->computation) {
	case COMPUTE_RATIO:
		*result = row->weights[0].period ? other / base : 0;
		return row->weights[0].period;
	case COMPUTE_WDIFF:
		*result =
			other * (double)options->other_factor - base * (double)options->base_factor;
		return true;
	default:
		*result = comparison__amount(comparison, row, recording) -
			  comparison__amount(comparison, row, 0);
		return true;
	}
}

static double rank_of(const struct comparison *comparison, const struct compared_row *row)
{
	const struct comparison_options *options = &comparison->options;
	double result;

	if (!options->order)
		return comparison__amount(comparison, row, 0);
	if (!comparison__compute(comparison, row, options->order, &result))
		return -1;
	return options->computation == COMPUTE_DELTA_ABS ? fabs(result) : result;
}

static int compare_rows(const void *left, const void *right, void *comparison)
{
	const struct compared_row *a = left, *b = right;
	double first = rank_of(comparison, a), second = rank_of(comparison, b);

	return (first < second) - (first > second) ?: strcmp(a->names, b->names);
}

void comparison__rank(struct comparison *comparison)
{
	size_t kept = 0;

	vec__for_each(&comparison->rows, row) {
		if (row->weights[0].samples || !comparison->options.baseline_only)
			comparison->rows.items[kept++] = *row;
	}
	comparison->rows.count = kept;
	if (kept)
		qsort_r(comparison->rows.items, kept, sizeof(struct compared_row), compare_rows,
			comparison);
}
