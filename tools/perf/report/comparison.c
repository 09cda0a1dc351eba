// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison.h"

#include <math.h>

#include "base/units.h"
#include "report/rows.h"

/* This ends each name of a row. No text that is safe to print holds it. */
#define NAME_END '\n'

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

static void comparison__add(struct comparison *comparison, size_t recording, struct out *names,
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

	comparison->of_durations = histogram->measure->is_duration;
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

/* Returns a row's share of its recording, in percent, or its time. */
static double comparison__amount(const struct comparison *comparison,
				 const struct compared_row *row, size_t recording)
{
	u64 period = row->weights[recording].period;

	if (comparison->of_durations)
		return (double)period;
	return percent_of(period, comparison->totals[recording].period);
}

/* Compares the baseline with @recording. It returns false for a ratio to nothing. */
static bool comparison__compute(const struct comparison *comparison, const struct compared_row *row,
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

static void comparison__rank(struct comparison *comparison)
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

enum figure {
	AMOUNT,
	RESULT,
	FORMULA,
	PERIOD,
	COUNT,
	NAME
};

struct diff_column {
	enum figure figure;
	size_t index; /* of a recording, or of a name */
	size_t width;
};

struct diff_printer {
	struct out *out;
	const struct comparison *comparison;
	const struct comparison_style *style;
	VEC(struct diff_column) columns;
	struct out cell;
};

static void choose_columns(struct diff_printer *printer)
{
	const struct comparison *comparison = printer->comparison;

	for (size_t i = 0; i < comparison->recordings; i++) {
		if (!i || comparison->of_durations)
			vec__push(&printer->columns, { AMOUNT, i, 0 });
		if (i)
			vec__push(&printer->columns, { RESULT, i, 0 });
		if (i && printer->style->formulas)
			vec__push(&printer->columns, { FORMULA, i, 0 });
		if (printer->style->periods)
			vec__push(&printer->columns, { PERIOD, i, 0 });
	}
	for (size_t i = 0; comparison->of_durations && i < comparison->recordings; i++)
		vec__push(&printer->columns, { COUNT, i, 0 });
	for (size_t i = 0; i < comparison->headers.count; i++)
		vec__push(&printer->columns, { NAME, i, 0 });
}

static void format_header(struct diff_printer *printer, const struct diff_column *column)
{
	static const char *const results[] = {
		[COMPUTE_DELTA_ABS] = "Delta Abs",
		[COMPUTE_DELTA] = "Delta",
		[COMPUTE_RATIO] = "Ratio",
		[COMPUTE_WDIFF] = "Weighted diff",
	};
	const struct comparison *comparison = printer->comparison;
	const char *headers[] = {
		[AMOUNT] = column->index ? "Time" : "Baseline",
		[RESULT] = results[comparison->options.computation],
		[FORMULA] = "Formula",
		[PERIOD] = column->index ? "Period" : "Base period",
		[COUNT] = column->index ? "Faults" : "Base faults",
	};

	if (column->figure == NAME) {
		out__text(&printer->cell, comparison->headers.items[column->index]);
		return;
	}
	out__string(&printer->cell, headers[column->figure]);
	if (comparison->recordings > 2)
		out__format(&printer->cell, "/%zu", column->index);
}

/* With a separator, the reader is a program, and times are in nanoseconds. */
static void format_amount(struct diff_printer *printer, double amount, bool with_sign)
{
	if (with_sign)
		out__char(&printer->cell, amount < 0 ? '-' : '+');
	if (!printer->comparison->of_durations)
		out__format(&printer->cell, "%.2f%%", fabs(amount));
	else if (printer->style->separator || fabs(amount) >= (double)U64_MAX)
		out__format(&printer->cell, "%.0f", fabs(amount));
	else
		out__string(&printer->cell, units__time((u64)fabs(amount)).text);
}

static void format_result(struct diff_printer *printer, const struct compared_row *row,
			  size_t recording)
{
	enum computation computation = printer->comparison->options.computation;
	double result;

	if (!comparison__compute(printer->comparison, row, recording, &result))
		out__string(&printer->cell, "N/A");
	else if (computation == COMPUTE_RATIO)
		out__format(&printer->cell, "%.6f", result);
	else if (computation == COMPUTE_WDIFF)
		out__format(&printer->cell, "%.0f", result);
	else
		format_amount(printer, result, true);
}

static void format_formula(struct diff_printer *printer, const struct compared_row *row,
			   size_t recording)
{
	const struct comparison *comparison = printer->comparison;
	const struct comparison_options *options = &comparison->options;
	u64 base = row->weights[0].period, other = row->weights[recording].period;

	if (options->computation == COMPUTE_RATIO)
		out__format(&printer->cell, "%llu / %llu", other, base);
	else if (options->computation == COMPUTE_WDIFF)
		out__format(&printer->cell, "(%llu * %llu) - (%llu * %llu)", other,
			    options->other_factor, base, options->base_factor);
	else if (comparison->of_durations)
		out__format(&printer->cell, "%llu - %llu", other, base);
	else
		out__format(&printer->cell, "(%llu * 100 / %llu) - (%llu * 100 / %llu)", other,
			    comparison->totals[recording].period, base,
			    comparison->totals[0].period);
}

static void format_name(struct out *cell, const char *names, size_t index)
{
	while (index--)
		names = strchr(names, NAME_END) + 1;
	out__bytes(cell, names, strchr(names, NAME_END) - names);
}

static void format_figure(struct diff_printer *printer, const struct diff_column *column,
			  const struct compared_row *row)
{
	size_t index = column->index;

	switch (column->figure) {
	case AMOUNT:
		if (row->weights[index].samples || printer->comparison->of_durations)
			format_amount(printer, comparison__amount(printer->comparison, row, index),
				      false);
		break;
	case RESULT:
		format_result(printer, row, index);
		break;
	case FORMULA:
		format_formula(printer, row, index);
		break;
	case PERIOD:
		out__decimal(&printer->cell, row->weights[index].period, 0, ' ');
		break;
	case COUNT:
		out__decimal(&printer->cell, row->weights[index].samples, 0, ' ');
		break;
	case NAME:
		format_name(&printer->cell, row->names, index);
		break;
	}
}

/* Leaves the text in @printer->cell, and gives its width. A NULL @row is the header. */
static size_t format_cell(struct diff_printer *printer, const struct diff_column *column,
			  const struct compared_row *row)
{
	printer->cell.size = 0;
	if (row)
		format_figure(printer, column, row);
	else
		format_header(printer, column);
	return out__text_width(out__terminate(&printer->cell));
}

static void print_row(struct diff_printer *printer, const struct compared_row *row)
{
	const char *separator = printer->style->separator;
	struct out *out = printer->out;

	out__string(out, !row ? "# " : separator ? "" : "  ");
	vec__for_each(&printer->columns, column) {
		long gap = column->width - format_cell(printer, column, row);
		bool last = column == vec__last(&printer->columns);

		if (separator) {
			hide_separators(&printer->cell, separator);
			gap = 0;
		}
		out__repeat(out, ' ', column->figure == NAME ? 0 : gap);
		out__bytes(out, printer->cell.bytes, printer->cell.size);
		out__repeat(out, ' ', column->figure == NAME && !last ? gap : 0);
		out__string(out, last ? "\n" : separator ?: "  ");
	}
}

static void print_rule(const struct diff_printer *printer)
{
	out__string(printer->out, "# ");
	vec__for_each(&printer->columns, column) {
		out__repeat(printer->out, '.', column->width);
		out__string(printer->out, column == vec__last(&printer->columns) ? "\n#\n" : "  ");
	}
}

void comparison__print(struct out *out, struct comparison *comparison,
		       const struct comparison_style *style)
{
	struct diff_printer printer = { out, comparison, style, .cell = OUT_MEMORY };

	comparison__rank(comparison);
	choose_columns(&printer);
	vec__for_each(&printer.columns, column) {
		column->width = format_cell(&printer, column, NULL);
		vec__for_each(&comparison->rows, row)
			column->width = max_u64(column->width, format_cell(&printer, column, row));
	}
	if (!style->quiet)
		print_row(&printer, NULL);
	if (!style->quiet && !style->separator)
		print_rule(&printer);
	vec__for_each(&comparison->rows, row)
		print_row(&printer, row);
	vec__exit(&printer.columns);
	out__exit(&printer.cell);
}
