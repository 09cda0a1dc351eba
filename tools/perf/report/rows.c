// SPDX-License-Identifier: GPL-2.0-only
#include "report/rows.h"

#include "aggregate/trace_keys.h"
#include "base/units.h"

#define WARM_PERCENT 0.5
#define HOT_PERCENT 5.0
#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define ADDRESS_WIDTH 16

static bool is_percentage(enum metric metric)
{
	return metric != METRIC_SAMPLES && metric != METRIC_PERIOD;
}

static struct text_column metric_column(const struct histogram *histogram, enum metric metric,
					bool beside_children)
{
	const struct measure *measure = histogram->measure;
	bool is_narrow = is_percentage(metric) || measure->is_duration;
	const char *const headers[] = {
		[METRIC_OVERHEAD] = "Overhead",
		[METRIC_CHILDREN] = "Children",
		[METRIC_KERNEL] = "sys",
		[METRIC_USER] = "usr",
		[METRIC_SAMPLES] = measure->count_header,
		[METRIC_PERIOD] = measure->weight_header,
	};

	return (struct text_column){
		.metric = metric,
		.header = metric == METRIC_OVERHEAD && beside_children ? "Self" : headers[metric],
		.width = histogram->members.count * (is_narrow ? PERCENT_WIDTH : NUMBER_WIDTH),
		.to_the_right = true,
	};
}

/* Leaves the text in @printer->cell, and gives its width. */
static size_t format_key(struct row_printer *printer, const struct text_column *column,
			 const struct row *row)
{
	printer->cell.size = 0;
	return column->key->type->print(&printer->cell, printer->histogram->store,
					row->values[column->key_index], row->amounts->self);
}

/* The room for a tracepoint's field; 0 if no member has it. */
static size_t field_width(const struct histogram *histogram, const struct sort_key *key)
{
	vec__for_each(&histogram->members, member) {
		const struct tracepoint_field *field = trace_key__field(key, member->event);

		if (field)
			return tracepoint_field__width(field) ?: 1;
	}
	return 0;
}

static void add_key_column(struct row_printer *printer, u32 index, const struct row_style *style)
{
	const struct histogram *histogram = printer->histogram;
	const struct sort_key *key = &histogram->layout->keys.items[index];
	bool room_for_address = !style->narrow_binaries && !strcmp(key->name, "dso");
	struct text_column column = {
		.key = key,
		.key_index = index,
		.header = key->header,
		.width = key->is_field ? field_width(histogram, key) : key->width,
		.to_the_right = key->is_field,
	};

	if (style->hidden_keys >> index & 1 || (key->is_field && !column.width))
		return;
	column.width = max_u64(column.width, out__text_width(key->header));
	vec__for_each(&histogram->rows, row) {
		column.width = max_u64(column.width, format_key(printer, &column, *row));
		if (room_for_address && (*row)->unresolved)
			column.width = max_u64(column.width, ADDRESS_WIDTH);
	}
	vec__push(&printer->columns, column);
}

void row_printer__init(struct row_printer *printer, struct out *out,
		       const struct histogram *histogram, const struct row_style *style)
{
	bool has_children = false;

	*printer = (struct row_printer){
		.out = out,
		.histogram = histogram,
		.separator = style->separator,
		.colour = style->colour,
		.cell = OUT_MEMORY,
	};
	vec__for_each(&histogram->layout->shown, column) {
		has_children |= column->metric == METRIC_CHILDREN;
		if (column->metric)
			vec__push(&printer->columns,
				  metric_column(histogram, column->metric, has_children));
		else
			add_key_column(printer, column->key, style);
	}
}

void row_printer__exit(struct row_printer *printer)
{
	vec__exit(&printer->columns);
	out__exit(&printer->cell);
}

static void separate(const struct row_printer *printer, const struct text_column *column)
{
	if (column != printer->columns.items)
		out__string(printer->out, printer->separator ?: "  ");
}

void row_printer__print_headers(struct row_printer *printer)
{
	struct out *out = printer->out;

	out__string(out, "# ");
	vec__for_each(&printer->columns, column) {
		long padding = column->width - out__text_width(column->header);

		separate(printer, column);
		out__repeat(out, ' ', column->to_the_right ? padding : 0);
		out__text(out, column->header);
		out__repeat(out, ' ', column->to_the_right ? 0 : padding);
	}
	out__char(out, '\n');
	if (printer->separator)
		return;
	out__string(out, "# ");
	vec__for_each(&printer->columns, column) {
		separate(printer, column);
		out__repeat(out, '.', column->width);
	}
	out__string(out, "\n#\n");
}

static size_t format_metric(struct row_printer *printer, enum metric metric, const struct row *row)
{
	const struct histogram *histogram = printer->histogram;
	bool packed = printer->separator;
	/* With a separator the reader is a program, which gets times in nanoseconds. */
	bool durations = histogram->measure->is_duration && !packed;

	printer->cell.size = 0;
	for (size_t i = 0; i < histogram->members.count; i++) {
		u64 amount = amounts__get(&row->amounts[i], metric);

		out__char(&printer->cell, ' ');
		if (is_percentage(metric))
			out__format(&printer->cell, "%*.2f%%", packed ? 1 : PERCENT_WIDTH - 2,
				    percent_of(amount, histogram->members.items[i].total.period));
		else if (durations && metric == METRIC_PERIOD)
			out__format(&printer->cell, "%*s", PERCENT_WIDTH - 1,
				    units__time(amount).text);
		else if (durations)
			out__decimal(&printer->cell, amount, PERCENT_WIDTH - 1, ' ');
		else
			out__decimal(&printer->cell, amount, packed ? 1 : NUMBER_WIDTH - 1, ' ');
	}
	return printer->cell.size;
}

size_t row_printer__format(struct row_printer *printer, const struct text_column *column,
			   const struct row *row)
{
	return column->metric ? format_metric(printer, column->metric, row) :
				format_key(printer, column, row);
}

enum heat heat_of(double percent)
{
	if (percent >= HOT_PERCENT)
		return HEAT_HOT;
	return percent >= WARM_PERCENT ? HEAT_WARM : HEAT_NONE;
}

enum heat row_printer__heat(const struct row_printer *printer, const struct text_column *column,
			    const struct row *row)
{
	if (!column->metric || !is_percentage(column->metric))
		return HEAT_NONE;
	return heat_of(percent_of(amounts__get(row->amounts, column->metric),
				  printer->histogram->members.items[0].total.period));
}

void hide_separators(struct out *cell, const char *separator)
{
	size_t length = strlen(separator);

	for (char *at = out__terminate(cell); length && (at = strstr(at, separator)); at += length)
		memset(at, '.', length);
}

static void print_cell(struct row_printer *printer, const struct text_column *column,
		       const struct row *row)
{
	bool last = column == vec__last(&printer->columns);
	enum heat heat = printer->colour ? row_printer__heat(printer, column, row) : HEAT_NONE;
	long before = 0, after = column->width - row_printer__format(printer, column, row);

	if (!column->metric) {
		if (printer->separator)
			hide_separators(&printer->cell, printer->separator);
		if (column->to_the_right)
			before = after;
	}
	if (last && (column->metric || column->key->type->ragged))
		after = 0;
	out__repeat(printer->out, ' ', before);
	if (heat)
		out__string(printer->out, heat == HEAT_HOT ? "\033[31m" : "\033[32m");
	out__bytes(printer->out, printer->cell.bytes, printer->cell.size);
	if (heat)
		out__string(printer->out, "\033[m");
	out__repeat(printer->out, ' ', after - before);
}

void row_printer__print(struct row_printer *printer, const struct row *row)
{
	if (!printer->separator)
		out__string(printer->out, "  ");
	vec__for_each(&printer->columns, column) {
		separate(printer, column);
		print_cell(printer, column, row);
	}
	out__char(printer->out, '\n');
}

void histogram__print_events(struct out *out, const struct histogram *histogram)
{
	vec__for_each(&histogram->members, member) {
		out__string(out, member == histogram->members.items ? "" : ", ");
		out__text(out, member->event->name);
	}
}
