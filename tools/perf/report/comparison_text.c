// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison_text.h"

#include <math.h>

#include "report/rows.h"
#include "base/units.h"

enum figure {
	AMOUNT,
	RESULT,
	FORMULA,
	PERIOD,
	FAULTS,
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
		if (!i || comparison->of_faults)
			vec__push(&printer->columns, { AMOUNT, i, 0 });
		if (i)
			vec__push(&printer->columns, { RESULT, i, 0 });
		if (i && printer->style->formulas)
			vec__push(&printer->columns, { FORMULA, i, 0 });
		if (printer->style->periods)
			vec__push(&printer->columns, { PERIOD, i, 0 });
	}
	for (size_t i = 0; comparison->of_faults && i < comparison->recordings; i++)
		vec__push(&printer->columns, { FAULTS, i, 0 });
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
		[FAULTS] = column->index ? "Faults" : "Base faults",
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
	if (!printer->comparison->of_faults)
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
	else if (comparison->of_faults)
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
		if (row->weights[index].samples || printer->comparison->of_faults)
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
	case FAULTS:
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

void comparison__print(struct out *out, const struct comparison *comparison,
		       const struct comparison_style *style)
{
	struct diff_printer printer = { out, comparison, style, .cell = OUT_MEMORY };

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

void comparison__print_faults(struct out *out, const char *name, struct fault_summary *faults,
			      const struct fault_summary *baseline)
{
	u64 time = faults->all.total_ns, base = baseline->all.total_ns;

	out__string(out, "# ");
	out__text(out, name);
	out__format(out, ": %s in %s faults", units__time(time).text,
		    units__count(faults->all.count).text);
	if (faults != baseline && base)
		out__format(out, " (%+.1f%%)", percent_of(time, base) - 100);
	out__format(out, ", %s major, p99 %s; the run took %s\n", units__count(faults->major).text,
		    units__time(latency__percentile(&faults->all, 99)).text,
		    units__time(faults->coverage.elapsed_ns).text);
}
