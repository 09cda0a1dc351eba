// SPDX-License-Identifier: GPL-2.0-only
/*
 * The graph grows from its root. Each of its nodes stands for some strands, which are places in the
 * tree of all paths. Moving those one step and sorting them by label gives the node's children. A
 * child that is too small is dropped with its strands, so only what is shown costs time.
 */
#include "aggregate/call_tree.h"

#include <math.h>

#define NO_STRAND U32_MAX

enum strand_kind {
	STRAND_OUTWARD, /* it moves to the caller, and keeps its weight */
	STRAND_OWN, /* it moves to the callees, with the row's own samples */
	STRAND_PASSING, /* it moves to the callees, with all other samples */
};

struct strand {
	struct weight weight;
	u32 node;
	u32 next;
	enum strand_kind kind;
};

/* The strands with one label, after a step. */
struct bundle {
	struct weight weight;
	u64 rank;
	u32 label;
	u32 first;
};

/* The part of a path node that is the row's own samples. */
struct own_part {
	struct weight weight;
	u32 first_child, sibling;
};

struct call_tree {
	const struct call_paths *paths;
	const struct labels *labels;
	struct call_tree_options options;
	u64 least_period; /* in the graph at hand */
	VEC(struct call_node) nodes;
	VEC(struct strand) strands; /* a stack, as is @bundles, with a part for each level */
	VEC(struct bundle) bundles;
	u32 *bundle_of; /* by label: its position plus one during a step, and otherwise 0 */
	struct own_part *own; /* by path node; zeroes between rows */
};

struct call_tree *call_tree__new(const struct call_paths *paths, const struct labels *labels,
				 const struct call_tree_options *options)
{
	struct call_tree *tree = xmalloc(sizeof(*tree));

	*tree = (struct call_tree){
		.paths = paths,
		.labels = labels,
		.options = *options,
		.bundle_of = xcalloc(labels->list.count, sizeof(u32)),
		.own = xcalloc(paths->nodes.count, sizeof(struct own_part)),
	};
	return tree;
}

void call_tree__delete(struct call_tree *tree)
{
	if (!tree)
		return;
	vec__exit(&tree->nodes);
	vec__exit(&tree->strands);
	vec__exit(&tree->bundles);
	free(tree->bundle_of);
	free(tree->own);
	free(tree);
}

static const struct path_node *path_node(const struct call_tree *tree, u32 node)
{
	return &tree->paths->nodes.items[node];
}

static void bundle_strand(struct call_tree *tree, u32 number)
{
	struct strand *strand = &tree->strands.items[number];
	u32 label = path_node(tree, strand->node)->step.label;
	struct bundle *bundle;

	if (!tree->bundle_of[label]) {
		vec__push(&tree->bundles, { .label = label, .first = NO_STRAND });
		tree->bundle_of[label] = tree->bundles.count;
	}
	bundle = &tree->bundles.items[tree->bundle_of[label] - 1];
	weight__add(&bundle->weight, strand->weight);
	strand->next = bundle->first;
	bundle->first = number;
}

static void add_strand(struct call_tree *tree, enum strand_kind kind, u32 node,
		       struct weight weight)
{
	if (node == PATH_ROOT || !weight.samples)
		return;
	vec__push(&tree->strands, { .weight = weight, .node = node, .kind = kind });
	bundle_strand(tree, tree->strands.count - 1);
}

static struct weight passing_weight(const struct call_tree *tree, u32 node)
{
	return weight__minus(path_node(tree, node)->total, tree->own[node].weight);
}

static void add_own_callees(struct call_tree *tree, u32 node)
{
	for (u32 child = tree->own[node].first_child; child; child = tree->own[child].sibling)
		add_strand(tree, STRAND_OWN, child, tree->own[child].weight);
}

static void move_strand(struct call_tree *tree, u32 number)
{
	struct strand *strand = &tree->strands.items[number];
	const struct path_node *node = path_node(tree, strand->node);

	if (strand->kind == STRAND_OWN) {
		add_own_callees(tree, strand->node);
	} else if (strand->kind == STRAND_PASSING) {
		for (u32 child = node->first_child; child; child = path_node(tree, child)->sibling)
			add_strand(tree, STRAND_PASSING, child, passing_weight(tree, child));
	} else if (node->parent != PATH_ROOT) {
		strand->node = node->parent;
		bundle_strand(tree, number);
	}
}

static int compare_bundles(const void *first, const void *second)
{
	const struct bundle *a = first, *b = second;

	return compare_u64(b->weight.period, a->weight.period) ?:
		       compare_u64(a->rank, b->rank)	       ?:
								 compare_u64(a->label, b->label);
}

/* Keeps those of the bundles from @first on that are large enough, in order. Gives all weight. */
static struct weight choose_bundles(struct call_tree *tree, size_t first)
{
	struct bundle *bundles = tree->bundles.items;
	struct weight all = {};
	size_t kept = first;
	u64 least;

	for (size_t i = first; i < tree->bundles.count; i++) {
		tree->bundle_of[bundles[i].label] = 0;
		weight__add(&all, bundles[i].weight);
	}
	least = max_u64(tree->least_period, ceil(all.period * tree->options.least_share));
	for (size_t i = first; i < tree->bundles.count; i++) {
		if (!bundles[i].weight.samples || bundles[i].weight.period < least)
			continue;
		bundles[i].rank = labels__rank(tree->labels, bundles[i].label);
		bundles[kept++] = bundles[i];
	}
	tree->bundles.count = kept;
	if (kept > first + 1)
		qsort(bundles + first, kept - first, sizeof(*bundles), compare_bundles);
	return all;
}

/* Makes children of @parent from the bundles from @first on, and gives their number. */
static size_t add_children(struct call_tree *tree, u32 parent, size_t first)
{
	struct call_node *node = &tree->nodes.items[parent];

	node->onward = choose_bundles(tree, first);
	node->first_child = tree->nodes.count;
	node->child_count = tree->bundles.count - first;
	for (size_t i = first; i < tree->bundles.count; i++) {
		const struct bundle *bundle = &tree->bundles.items[i];

		vec__push(&tree->nodes, { .label = bundle->label, .weight = bundle->weight });
	}
	return tree->bundles.count - first;
}

static void move_bundle(struct call_tree *tree, size_t bundle)
{
	for (u32 next, at = tree->bundles.items[bundle].first; at != NO_STRAND; at = next) {
		next = tree->strands.items[at].next;
		move_strand(tree, at);
	}
}

/*
 * Turns the bundles from @first on into the subtrees of @parent. It recurses only into the smaller
 * children, so the depth of the calls is a logarithm however long the chains are.
 */
static void grow(struct call_tree *tree, u32 parent, size_t first)
{
	for (size_t count; (count = add_children(tree, parent, first)); first += count) {
		size_t strand_count = tree->strands.count;

		parent = tree->nodes.items[parent].first_child;
		for (size_t i = 1; i < count; i++) {
			move_bundle(tree, first + i);
			grow(tree, parent + i, first + count);
			tree->bundles.count = first + count;
			tree->strands.count = strand_count;
		}
		move_bundle(tree, first);
	}
}

static void mark_own_path(struct call_tree *tree, const struct path_end *end)
{
	for (u32 at = end->node; at != PATH_ROOT; at = path_node(tree, at)->parent) {
		struct own_part *part = &tree->own[at];

		if (!part->weight.samples) {
			struct own_part *parent = &tree->own[path_node(tree, at)->parent];

			part->sibling = parent->first_child;
			parent->first_child = at;
		}
		weight__add(&part->weight, end->weight);
	}
}

static void clear_own_path(struct call_tree *tree, const struct path_end *end)
{
	for (u32 at = end->node; tree->own[at].weight.samples; at = path_node(tree, at)->parent)
		tree->own[at] = (struct own_part){};
	tree->own[PATH_ROOT] = (struct own_part){};
}

/* A chain that passes through the row several times starts at the outermost. */
static void start_inward(struct call_tree *tree, const struct row_paths *row)
{
	add_own_callees(tree, PATH_ROOT);
	for (u32 at = row->first_node; at; at = path_node(tree, at)->next_of_row) {
		if (path_node(tree, at)->outer == PATH_ROOT)
			add_strand(tree, STRAND_PASSING, at, passing_weight(tree, at));
	}
}

/* Here it starts at the innermost: what passes through a node is taken from the next one out. */
static void start_outward(struct call_tree *tree, const struct row_paths *row)
{
	const struct path_end *ends = tree->paths->ends.items + row->first_end;

	for (u32 i = 0; i < row->end_count; i++)
		add_strand(tree, STRAND_OUTWARD, ends[i].node, ends[i].weight);
	for (u32 at = row->first_node; at; at = path_node(tree, at)->next_of_row) {
		struct weight passing = passing_weight(tree, at);

		add_strand(tree, STRAND_OUTWARD, at, passing);
		add_strand(tree, STRAND_OUTWARD, path_node(tree, at)->outer,
			   weight__minus((struct weight){}, passing));
	}
}

const struct call_node *call_tree__build(struct call_tree *tree, u32 number)
{
	const struct row_paths *row = &tree->paths->rows[number];
	const struct path_end *ends = tree->paths->ends.items + row->first_end;
	bool apart = tree->options.inward ? !(tree->options.from_row && row->first_node) :
					    row->first_node;
	u32 marked = apart ? row->end_count : 0;

	tree->nodes.count = tree->strands.count = tree->bundles.count = 0;
	vec__add(&tree->nodes)->weight = row->children;
	if (row->children.period < tree->options.least_period)
		return tree->nodes.items;
	tree->least_period = max_u64(tree->options.least_period,
				     ceil(row->children.period * tree->options.least_of_row));
	for (u32 i = 0; i < marked; i++)
		mark_own_path(tree, &ends[i]);
	if (tree->options.inward)
		start_inward(tree, row);
	else
		start_outward(tree, row);
	grow(tree, 0, 0);
	for (u32 i = 0; i < marked; i++)
		clear_own_path(tree, &ends[i]);
	return tree->nodes.items;
}
