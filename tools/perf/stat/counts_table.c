// SPDX-License-Identifier: GPL-2.0-only
#include "stat/counts_table.h"

#include <math.h>

#include "base/json.h"

#define VALUE_WIDTH 18
#define NAME_WIDTH 32
#define METRIC_WIDTH 35
#define INTERVALS_PER_HEADING 25

struct line {
	const struct counts_style *style;
	const struct count_row *row;
	struct metric metric;
	const char *time; /* the end of the interval, or NULL without intervals */
	bool has_spread;
	long unit_width;
};

static char *format_value(const struct count_row *row, int decimals)
{
	if (row->request->unsupported)
		return xstrdup("<not supported>");
	return row->value.count ? xasprintf("%.*f", decimals, row->value.mean) :
				  xstrdup("<not counted>");
}

static char *format_plain_value(const struct count_row *row)
{
	return format_value(row, count_row__is_whole_number(row) ? 0 : 2);
}

static void print_text_value(struct out *out, const struct line *line)
{
	char *value __autofree = format_plain_value(line->row);
	long digits = line->style->thousands ? strspn(value, "0123456789") : 0;

	out__repeat(out, ' ', VALUE_WIDTH - (long)strlen(value) - (digits - 1) / 3);
	for (const char *at = value; *at; at++) {
		out__char(out, *at);
		if (--digits > 0 && digits % 3 == 0)
			out__char(out, ',');
	}
}

static void print_text_metric(struct out *out, const struct metric *metric)
{
	size_t start = out->size;

	if (metric->unit && metric->decimals == 2)
		out__format(out, " # %7.2f%c %s", metric->value, metric->is_percent ? '%' : ' ',
			    metric->unit);
	else if (metric->unit)
		out__format(out, " # %8.*f %s", metric->decimals, metric->value, metric->unit);
	out__repeat(out, ' ', METRIC_WIDTH - (long)(out->size - start));
}

static void print_text(struct out *out, const struct line *line)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	const struct count_row *row = line->row;
	char *name __autofree = count_row__name(row);

	if (line->time)
		out__format(&text, "%16s ", line->time);
	if (row->cpu >= 0)
		out__format(&text, "CPU%-7d ", row->cpu);
	print_text_value(&text, line);
	out__char(&text, ' ');
	out__repeat(&text, ' ',
		    line->unit_width + 1 - (long)out__text(&text, count_row__unit(row)));
	out__repeat(&text, ' ', NAME_WIDTH - (long)out__text(&text, name));
	print_text_metric(&text, &line->metric);
	if (average__relative_error(&row->value) > 0)
		out__format(&text, "  ( +-%6.2f%% )", average__relative_error(&row->value));
	if (count_row__percent_running(row) < 100)
		out__format(&text, "  (%.2f%%)", count_row__percent_running(row));
	while (text.bytes[text.size - 1] == ' ')
		text.size--;
	out__format(out, "%s\n", out__terminate(&text));
}

static void print_csv(struct out *out, const struct line *line)
{
	const char *separator = line->style->separator;
	const struct count_row *row = line->row;
	char *value __autofree = format_plain_value(row);
	char *name __autofree = count_row__name(row);

	if (line->time)
		out__format(out, "%16s%s", line->time, separator);
	if (row->cpu >= 0)
		out__format(out, "CPU%d%s", row->cpu, separator);
	out__format(out, "%s%s", value, separator);
	out__text(out, count_row__unit(row));
	out__string(out, separator);
	out__text(out, name);
	if (line->has_spread)
		out__format(out, "%s%.2f%%", separator, average__relative_error(&row->value));
	out__format(out, "%s%.0f%s%.2f%s", separator, row->running_ns.mean, separator,
		    count_row__percent_running(row), separator);
	if (line->metric.unit)
		out__format(out, "%.*f", line->metric.decimals, line->metric.value);
	out__format(out, "%s%s\n", separator, line->metric.unit ?: "");
}

static void print_json(struct out *out, const struct line *line)
{
	struct json json = { .out = out, .spaced = true };
	const struct count_row *row = line->row;
	char *value __autofree = format_value(row, 6);
	char *name __autofree = count_row__name(row);

	json__open(&json, NULL, '{');
	if (line->time)
		json__raw(&json, "interval", "%s", line->time);
	if (row->cpu >= 0)
		json__raw(&json, "cpu", "\"%d\"", row->cpu);
	json__text(&json, "counter-value", value);
	json__text(&json, "unit", count_row__unit(row));
	json__text(&json, "event", name);
	if (line->has_spread)
		json__raw(&json, "variance", "%.2f", average__relative_error(&row->value));
	json__raw(&json, "event-runtime", "%.0f", row->running_ns.mean);
	json__raw(&json, "pcnt-running", "%.2f", count_row__percent_running(row));
	json__raw(&json, "metric-value", "%f", line->metric.value);
	json__text(&json, "metric-unit", line->metric.unit ?: "");
	json__close(&json, '}');
	out__char(out, '\n');
}

static bool is_text(const struct counts_style *style)
{
	return !style->json && !style->separator;
}

static void print_rows(struct out *out, const struct counts_style *style,
		       const struct counts *counts, const char *time)
{
	struct line line = {
		.style = style,
		.time = time,
		.has_spread = counts->elapsed_ns.count > 1,
		.unit_width = strlen("msec"),
	};

	vec__for_each(&counts->rows, row)
		line.unit_width = max_u64(line.unit_width, out__text_width(count_row__unit(row)));
	vec__for_each(&counts->rows, row) {
		line.row = row;
		line.metric = counts__metric(counts, row);
		if (is_text(style))
			print_text(out, &line);
		else if (style->json)
			print_json(out, &line);
		else
			print_csv(out, &line);
	}
}

static void print_target(struct out *out, const struct target *target)
{
	if (target__is_attached(target)) {
		out__format(out, "%s id '", target->pids ? "process" : "thread");
		out__text(out, target->pids ?: target->tids);
	} else if (target__is_cpus(target)) {
		out__string(out, target->cpu_list ? "'CPU(s) " : "'system wide");
		out__text(out, target->cpu_list ?: "");
	} else {
		for (char *const *word = target->command; *word; word++) {
			out__char(out, word == target->command ? '\'' : ' ');
			out__text(out, *word);
		}
	}
	out__char(out, '\'');
}

static void print_times(struct out *out, const struct average *elapsed_ns,
			const struct workload_result *result)
{
	double seconds = elapsed_ns->mean / NSEC_PER_SEC,
	       error = average__error(elapsed_ns) / NSEC_PER_SEC;
	const struct timeval *user = &result->usage.ru_utime, *system = &result->usage.ru_stime;
	/* There are enough decimals to show three digits of the error. */
	int decimals = error > 0 ? fmin(fmax(ceil(-log10(error)), 0) + 2, 9) : 9;

	if (elapsed_ns->count > 1) {
		out__format(out, "\n%18.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n",
			    decimals, seconds, decimals, error,
			    average__relative_error(elapsed_ns));
		return;
	}
	out__format(out, "\n%18.9f seconds time elapsed\n\n", seconds);
	if (result->has_usage)
		out__format(out, "%8ld.%06ld000 seconds user\n%8ld.%06ld000 seconds sys\n\n\n",
			    user->tv_sec, user->tv_usec, system->tv_sec, system->tv_usec);
}

void counts_table__print(struct out *out, const struct counts_style *style,
			 const struct counts *counts, const struct target *target,
			 const struct workload_result *result)
{
	if (is_text(style)) {
		out__string(out, "\n Performance counter stats for ");
		print_target(out, target);
		if (counts->elapsed_ns.count > 1)
			out__format(out, " (%llu runs)", counts->elapsed_ns.count);
		out__string(out, counts->rows.count ? ":\n\n" : ":\n");
	}
	print_rows(out, style, counts, NULL);
	/* Where the command only sets the time, its own use of the CPU is beside the point. */
	if (is_text(style))
		print_times(out, &counts->elapsed_ns,
			    target__is_command(target) ? result : &(struct workload_result){});
}

void counts_table__print_interval(struct out *out, const struct counts_style *style,
				  const struct counts *counts, u64 time_ns, u64 number)
{
	char *time __autofree =
		xasprintf("%llu.%09llu", time_ns / NSEC_PER_SEC, time_ns % NSEC_PER_SEC);
	bool per_cpu = counts->rows.count && counts->rows.items[0].cpu >= 0;

	if (is_text(style) && number % INTERVALS_PER_HEADING == 0)
		out__format(out, "#           time %s            counts unit events\n",
			    per_cpu ? "CPU        " : "");
	print_rows(out, style, counts, time);
}
