// SPDX-License-Identifier: GPL-2.0-only
#include "report/text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/rows.h"

struct page {
	struct out *out;
	const struct aggregator_options *options;
	const struct report_style *style;
	struct row_style rows;
	struct graph_style graph;
};

/* The one name that the filter allows for @key, or NULL. */
static char *only_name(const struct filter_options *filter, const struct sort_key *key)
{
	const char *list = NULL;
	char *name;

	if (key->is_field)
		return NULL;
	if (!strcmp(key->name, "comm"))
		list = filter->comms;
	else if (!strcmp(key->name, "dso"))
		list = filter->dsos;
	else if (!strcmp(key->name, "symbol"))
		list = filter->symbols;
	name = text__trimmed(list ?: "");
	if (*name && !strpbrk(name, LIST_SEPARATORS) && !text__after(name, "file://"))
		return name;
	free(name);
	return NULL;
}

/* A key with one possible value is named once and has no column, unless no other key has. */
static void hide_constant_keys(struct page *page, const struct layout *layout)
{
	size_t hidden = 0;

	vec__for_each(&layout->shown, column) {
		const struct sort_key *key;
		char *name __autofree = NULL;

		if (column->metric)
			continue;
		key = &layout->keys.items[column->key];
		name = only_name(&page->options->filter, key);
		if (!name)
			continue;
		page->rows.hidden_keys |= 1ULL << column->key;
		hidden++;
		if (!page->style->quiet) {
			out__format(page->out, "# %s: ", key->name);
			out__text(page->out, name);
			out__char(page->out, '\n');
		}
	}
	if (hidden == layout->keys.count)
		page->rows.hidden_keys = 0;
}

static void print_rough_count(struct out *out, u64 count)
{
	const char *unit = " KMG";
	double scaled = count;

	for (; scaled > 1000 && unit[1]; scaled /= 1000)
		unit++;
	out__format(out, "%llu%c", (u64)scaled, *unit);
}

static void print_event_names(struct out *out, const struct histogram *histogram, bool forced)
{
	const struct event *leader = histogram->members.items[0].event;
	bool braces = histogram->members.count > 1 && !forced;

	out__string(out, histogram->members.count > 1 ? " of events '" : " of event '");
	if (braces) {
		out__text(out, leader->group_name ?: "anon group");
		out__string(out, " { ");
	}
	vec__for_each(&histogram->members, member) {
		out__string(out, member->event == leader ? "" : ", ");
		out__text(out, member->event->name);
	}
	out__string(out, braces ? " }'" : "'");
}

static void print_summary(const struct page *page, const struct aggregator *aggregator,
			  const struct histogram *histogram)
{
	struct out *out = page->out;
	struct weight total = {};

	vec__for_each(&histogram->members, member)
		weight__add(&total, member->total);
	out__string(out, "# Samples: ");
	print_rough_count(out, total.samples);
	print_event_names(out, histogram, aggregator->grouped == CHOICE_YES);
	if (page->options->filter.times) {
		char *times __autofree = text__trimmed(page->options->filter.times);

		out__string(out, " (time slices: ");
		out__text(out, times);
		out__char(out, ')');
	}
	out__format(out, "\n# %s: %llu\n",
		    page->options->by_weight ? "Total weight " : "Event count (approx.)",
		    total.period);
	if (histogram->measure->is_duration)
		out__format(out, "# That is %s in %s %s.\n", units__time(total.period).text,
			    units__count(total.samples).text, histogram->measure->counted);
	out__string(out, "#\n");
}

static void print_table(const struct page *page, const struct histogram *histogram)
{
	struct graph_printer *graphs = NULL;
	struct row_printer rows;

	row_printer__init(&rows, page->out, histogram, &page->rows);
	if (histogram->options.graphs)
		graphs = graph_printer__new(page->out, histogram, &page->graph);
	if (!page->style->quiet)
		row_printer__print_headers(&rows);
	vec__for_each(&histogram->rows, row) {
		if (page->out->failure ||
		    !histogram__reaches(histogram, *row, page->style->percent_limit))
			continue;
		row_printer__print(&rows, *row);
		if (graphs)
			graph_printer__print(graphs, *row);
	}
	out__string(page->out, "\n\n");
	graph_printer__delete(graphs);
	row_printer__exit(&rows);
}

void report__print(struct out *out, struct aggregator *aggregator, const struct report_style *style)
{
	const struct aggregator_options *options = &aggregator->options;
	const struct layout_options *layout = &options->layout;
	struct page page = { out, options, style, .graph = style->graph };

	page.rows.separator = page.graph.separator = style->separator;
	page.rows.colour = style->colour;
	page.rows.narrow_binaries = style->separator || options->filter.dsos;
	page.graph.skip_first = !layout->fields && layout->sort &&
				text__after(text__skip_blanks(layout->sort), "sym");
	hide_constant_keys(&page, &aggregator->layout);
	if (!style->quiet)
		out__format(out, "#\n# Total Lost Samples: %llu\n#\n", aggregator->stream->lost);
	vec__for_each(&aggregator->stream->events->list, event) {
		struct histogram histogram;

		if (!aggregator__histogram(aggregator, *event, &histogram))
			continue;
		if (style->show_empty || histogram__has_samples(&histogram)) {
			if (!style->quiet)
				print_summary(&page, aggregator, &histogram);
			print_table(&page, &histogram);
		}
		histogram__exit(&histogram);
	}
	if (!style->quiet)
		out__string(
			out,
			"#\n# (Tip: `faultline report --help` shows other ways to look at this.)\n#\n");
}
