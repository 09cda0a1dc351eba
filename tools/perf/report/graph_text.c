// SPDX-License-Identifier: GPL-2.0-only
#include "report/graph_text.h"

#include "aggregate/call_tree.h"

#define MARGIN "            "
#define BAR "|          "
#define GAP "           "
#define FLAT_MARGIN "                "

/* A chain that ends at a node. */
struct ending {
	u32 node;
	u32 arrival;
	u64 period;
};

struct span {
	size_t start, length;
};

struct graph_printer {
	struct out *out;
	struct graph_style style;
	const struct labels *labels;
	u64 total; /* the period of all rows */
	u64 least_period;
	struct call_tree *tree;
	const struct call_node *nodes; /* of the row at hand */
	struct out indent;
	struct out label_text;
	struct span *label_spans; /* by label; empty until it is first printed */
	VEC(struct ending) endings;
	VEC(u32) parents; /* by node */
};

struct graph_printer *graph_printer__new(struct out *out, const struct histogram *histogram,
					 const struct graph_style *style)
{
	struct graph_printer *printer = xmalloc(sizeof(*printer));
	struct call_tree_options options = { .inward = histogram->options.inward };
	u64 total = histogram->members.items[0].total.period;

	if (style->form == GRAPH_FRACTAL)
		options.least_share = style->threshold / 100;
	else
		options.least_period = total * (style->threshold / 100);
	*printer = (struct graph_printer){
		.out = out,
		.style = *style,
		.labels = histogram->labels,
		.total = total,
		.least_period = options.least_period,
		.tree = call_tree__new(&histogram->paths, histogram->labels, &options),
		.indent = OUT_MEMORY,
		.label_text = OUT_MEMORY,
		.label_spans = xcalloc(histogram->labels->list.count, sizeof(struct span)),
	};
	return printer;
}

void graph_printer__delete(struct graph_printer *printer)
{
	if (!printer)
		return;
	call_tree__delete(printer->tree);
	out__exit(&printer->indent);
	out__exit(&printer->label_text);
	free(printer->label_spans);
	vec__exit(&printer->endings);
	vec__exit(&printer->parents);
	free(printer);
}

static void print_label(struct graph_printer *printer, u32 label)
{
	struct span *span = &printer->label_spans[label];

	if (!span->length) {
		span->start = printer->label_text.size;
		labels__print(printer->labels, label, &printer->label_text);
		span->length = printer->label_text.size - span->start;
	}
	if (span->length)
		out__bytes(printer->out, printer->label_text.bytes + span->start, span->length);
}

static void print_value(const struct graph_printer *printer, struct weight weight, u64 whole)
{
	if (printer->style.value == GRAPH_PERCENT)
		out__format(printer->out, "%.2f%%", percent_of(weight.period, whole));
	else
		out__decimal(printer->out,
			     printer->style.value == GRAPH_PERIOD ? weight.period : weight.samples,
			     0, ' ');
}

static void start_line(const struct graph_printer *printer, const char *text)
{
	out__bytes(printer->out, printer->indent.bytes, printer->indent.size);
	out__string(printer->out, text);
}

static void finish_line(struct graph_printer *printer, const struct call_node *node)
{
	print_label(printer, node->label);
	out__char(printer->out, '\n');
}

static size_t limited(const struct graph_printer *printer, size_t count)
{
	return printer->style.limit ? min_u64(count, printer->style.limit) : count;
}

static void start_branch(const struct graph_printer *printer, bool last, struct weight weight,
			 u64 whole)
{
	start_line(printer, last ? " --" : "|--");
	print_value(printer, weight, whole);
	out__string(printer->out, "--");
}

static void print_branches(struct graph_printer *printer, const struct call_node *parent,
			   struct weight whole);

static void print_branch(struct graph_printer *printer, const struct call_node *node, bool last,
			 u64 whole)
{
	size_t indent = printer->indent.size;

	start_line(printer, BAR "\n");
	start_branch(printer, last, node->weight, whole);
	finish_line(printer, node);
	out__string(&printer->indent, last ? GAP : BAR);
	for (const struct call_node *next; (next = call_node__only_way_on(node, printer->nodes));
	     node = next) {
		start_line(printer, "");
		finish_line(printer, next);
	}
	print_branches(printer, node, node->onward);
	printer->indent.size = indent;
}

/* In a fractal graph, percentages are of @whole, and a last branch stands for what is hidden. */
static void print_branches(struct graph_printer *printer, const struct call_node *parent,
			   struct weight whole)
{
	bool fractal = printer->style.form == GRAPH_FRACTAL;
	size_t count = limited(printer, parent->child_count);
	struct weight rest = whole;

	for (size_t i = 0; i < count; i++) {
		const struct call_node *child = &printer->nodes[parent->first_child + i];

		rest = weight__minus(rest, child->weight);
		print_branch(printer, child,
			     i + 1 == parent->child_count && !(fractal && rest.period),
			     fractal ? whole.period : printer->total);
	}
	if (fractal && count && rest.period) {
		start_branch(printer, true, rest, whole.period);
		out__string(printer->out, "[...]\n");
	}
}

/* Prints the frames that all of a row's chains start with, and returns the last of them. */
static const struct call_node *print_trunk(struct graph_printer *printer, bool *printed)
{
	const struct call_node *node = printer->nodes, *next;
	size_t room = limited(printer, U32_MAX);

	for (; (next = call_node__only_way_on(node, printer->nodes)); node = next) {
		if ((node == printer->nodes && printer->style.skip_first) || !room)
			continue;
		if (*printed) {
			start_line(printer, "");
		} else {
			start_line(printer, "|\n" MARGIN "---");
			out__string(&printer->indent, "   ");
		}
		finish_line(printer, next);
		*printed = true;
		room--;
	}
	return node;
}

static void print_graph(struct graph_printer *printer)
{
	const struct call_node *fork;
	bool printed = false;

	printer->indent.size = 0;
	out__string(&printer->indent, MARGIN);
	fork = print_trunk(printer, &printed);
	print_branches(printer, fork, printer->nodes->weight);
	if (printed || fork->child_count)
		out__char(printer->out, '\n');
}

static struct weight ending_weight(const struct call_node *node)
{
	return weight__minus(node->weight, node->onward);
}

static void find_endings(struct graph_printer *printer, u32 number)
{
	const struct call_node *node = &printer->nodes[number];
	u64 period = ending_weight(node).period;

	while (printer->parents.count < node->first_child + node->child_count)
		vec__add(&printer->parents);
	for (u32 child = node->first_child; child < node->first_child + node->child_count;
	     child++) {
		printer->parents.items[child] = number;
		find_endings(printer, child);
	}
	if (number && period && period >= printer->least_period)
		vec__push(&printer->endings, { number, printer->endings.count, period });
}

static int compare_endings(const void *first, const void *second)
{
	const struct ending *a = first, *b = second;

	return compare_u64(b->period, a->period) ?: compare_u64(a->arrival, b->arrival);
}

static void print_frames(struct graph_printer *printer, u32 number, const char *separator)
{
	u32 parent = printer->parents.items[number];

	if (parent) {
		print_frames(printer, parent, separator);
		out__string(printer->out, separator);
	}
	print_label(printer, printer->nodes[number].label);
}

/* As in perf, a flat chain's value includes the longer chains that start with it. */
static void print_chain(struct graph_printer *printer, u32 number)
{
	const struct call_node *node = &printer->nodes[number];

	if (printer->style.form == GRAPH_FOLDED) {
		print_value(printer, ending_weight(node), printer->total);
		out__char(printer->out, ' ');
		print_frames(printer, number, printer->style.separator ?: ";");
	} else {
		out__string(printer->out, GAP);
		print_value(printer, node->weight, printer->total);
		out__string(printer->out, "\n" FLAT_MARGIN);
		print_frames(printer, number, "\n" FLAT_MARGIN);
		out__char(printer->out, '\n');
	}
	out__char(printer->out, '\n');
}

static void print_chains(struct graph_printer *printer)
{
	printer->endings.count = 0;
	find_endings(printer, 0);
	vec__sort(&printer->endings, compare_endings);
	for (size_t i = 0; i < limited(printer, printer->endings.count); i++)
		print_chain(printer, printer->endings.items[i].node);
}

void graph_printer__print(struct graph_printer *printer, const struct row *row)
{
	printer->nodes = call_tree__build(printer->tree, row->number);
	if (printer->style.form == GRAPH_FLAT || printer->style.form == GRAPH_FOLDED)
		print_chains(printer);
	else
		print_graph(printer);
}
