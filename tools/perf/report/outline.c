// SPDX-License-Identifier: GPL-2.0-only
#include "report/outline.h"

#include <xxhash.h>

enum opening {
	OPEN_ONE = 1,
	OPEN_DEEPLY,
};

struct builder {
	struct outline *outline;
	const struct histogram *histogram;
	struct table was_open; /* a line stays open only if this build meets it again */
	struct call_tree *tree;
	const struct call_node *nodes; /* of the row at hand */
	struct out text;
};

void outline__init(struct outline *outline)
{
	*outline = (struct outline){};
	table__init(&outline->open, sizeof(u64), sizeof(enum opening));
}

void outline__exit(struct outline *outline)
{
	vec__exit(&outline->lines);
	table__exit(&outline->open);
}

void outline__open(struct outline *outline, const struct outline_line *line, bool deeply)
{
	*(enum opening *)table__get(&outline->open, &line->id, NULL) =
		deeply ? OPEN_DEEPLY : OPEN_ONE;
}

void outline__close(struct outline *outline, const struct outline_line *line)
{
	table__remove(&outline->open, &line->id);
}

/* Sets @line->fold. Returns how the line is to be opened, or 0 if it stays closed. */
static enum opening unfold(struct builder *builder, struct outline_line *line, bool forced)
{
	const enum opening *asked = table__find(&builder->was_open, &line->id);

	line->fold = asked || forced ? FOLD_OPEN : FOLD_CLOSED;
	if (line->fold == FOLD_CLOSED)
		return 0;
	outline__open(builder->outline, line, false);
	return forced ? OPEN_DEEPLY : *asked;
}

static struct outline_line *add_node(struct builder *builder, const struct call_node *node,
				     u32 parent, u64 previous_id, u32 depth)
{
	struct outline *outline = builder->outline;

	builder->text.size = 0;
	labels__print(builder->histogram->labels, node->label, &builder->text);
	vec__push(&outline->lines, { .id = XXH3_64bits_withSeed(builder->text.bytes,
								builder->text.size, previous_id),
				     .row = outline->lines.items[parent].row,
				     .period = node->weight.period,
				     .label = node->label,
				     .depth = depth,
				     .parent = parent });
	return vec__last(&outline->lines);
}

/* Adds what lies below @node, whose line is the last so far. */
static void add_graph(struct builder *builder, const struct call_node *node, enum opening opening)
{
	struct outline *outline = builder->outline;
	u32 parent = outline->lines.count - 1, depth = vec__last(&outline->lines)->depth;
	u64 id = vec__last(&outline->lines)->id;

	for (const struct call_node *next; (next = call_node__only_way_on(node, builder->nodes));
	     node = next) {
		struct outline_line *link = add_node(builder, next, parent, id, depth ?: 1);

		link->fold = FOLD_LINK;
		id = link->id;
	}
	depth = vec__last(&outline->lines)->depth + 1;
	for (u32 i = 0; i < node->child_count; i++) {
		const struct call_node *child = &builder->nodes[node->first_child + i];
		struct outline_line *line = add_node(builder, child, parent, id, depth);
		enum opening inner =
			child->child_count ? unfold(builder, line, opening == OPEN_DEEPLY) : 0;

		if (inner)
			add_graph(builder, child, inner);
	}
}

static const struct site_function *function_of(const struct histogram *histogram,
					       const struct row *row)
{
	const struct layout *layout = histogram->layout;

	for (size_t i = 0; i < layout->keys.count; i++) {
		if (layout->keys.items[i].type == &function_values)
			return row->values[i].function;
	}
	return NULL;
}

/* Returns the node to list below @row. It skips a first frame that is the row's own function. */
static const struct call_node *start_of_graph(struct builder *builder, const struct row *row)
{
	const struct labels *labels = builder->histogram->labels;
	const struct call_node *first;

	if (!builder->tree)
		builder->tree =
			call_tree__new(&builder->histogram->paths, labels,
				       &(struct call_tree_options){
					       .inward = builder->outline->inward,
					       .from_row = true,
					       .least_of_row = builder->outline->threshold / 100,
				       });
	builder->nodes = call_tree__build(builder->tree, row->number);
	first = call_node__only_way_on(builder->nodes, builder->nodes);
	if (first && first->label != LABEL_TRUNCATED && labels->detail == LABEL_FUNCTION &&
	    labels->list.items[first->label]->function == function_of(builder->histogram, row))
		return first;
	return builder->nodes;
}

/* Returns the values of the row's keys as text, which is valid until the builder's next use. */
static const char *describe_row(struct builder *builder, const struct row *row)
{
	const struct layout *layout = builder->histogram->layout;

	builder->text.size = 0;
	for (size_t i = 0; i < layout->keys.count - layout->has_thread_key; i++) {
		layout->keys.items[i].type->print(&builder->text, builder->histogram->store,
						  row->values[i], row->amounts->self);
		out__char(&builder->text, '\t');
	}
	return out__terminate(&builder->text);
}

static void add_row(struct builder *builder, const struct row *row)
{
	const struct site_function *function = function_of(builder->histogram, row);
	const char *text = describe_row(builder, row);
	struct outline *outline = builder->outline;
	struct outline_line line = {
		.id = XXH3_64bits_withSeed(text, builder->text.size,
					   function ? function->offset : 0),
		.row = row,
		.parent = outline->lines.count,
	};
	enum opening opening;

	if (outline->search && !strcasestr(function ? function->name ?: "" : text, outline->search))
		return;
	opening = builder->histogram->options.graphs ? unfold(builder, &line, false) : 0;
	vec__push(&outline->lines, line);
	if (opening)
		add_graph(builder, start_of_graph(builder, row), opening);
}

void outline__build(struct outline *outline, const struct histogram *histogram)
{
	struct builder builder = {
		.outline = outline,
		.histogram = histogram,
		.was_open = outline->open,
		.text = OUT_MEMORY,
	};

	table__init(&outline->open, sizeof(u64), sizeof(enum opening));
	outline->lines.count = 0;
	vec__for_each(&histogram->rows, row) {
		if (histogram__reaches(histogram, *row, outline->percent_limit))
			add_row(&builder, *row);
	}
	call_tree__delete(builder.tree);
	table__exit(&builder.was_open);
	out__exit(&builder.text);
}
