// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/call_paths.h"

void call_paths__init(struct call_paths *paths)
{
	*paths = (struct call_paths){};
	stacks__init(&paths->index);
	table__init(&paths->step_numbers, sizeof(struct step), sizeof(u32));
}

static void drop_index(struct call_paths *paths)
{
	stacks__exit(&paths->index);
	paths->index = (struct stacks){};
	table__exit(&paths->step_numbers);
	vec__exit(&paths->steps);
}

void call_paths__exit(struct call_paths *paths)
{
	drop_index(paths);
	vec__exit(&paths->nodes);
	vec__exit(&paths->ends);
	free(paths->rows);
}

u32 call_paths__number_step(struct call_paths *paths, struct step step)
{
	bool added;
	u32 *number = table__get(&paths->step_numbers, &step, &added);

	if (added) {
		*number = paths->steps.count;
		vec__push(&paths->steps, step);
	}
	return *number;
}

static void make_nodes(struct call_paths *paths)
{
	struct path_node *nodes = vec__reserve(&paths->nodes, paths->index.list.count);

	paths->nodes.count = paths->index.list.count;
	nodes[PATH_ROOT] = (struct path_node){ .step.row = NO_ROW };
	for (u32 i = PATH_ROOT + 1; i < paths->nodes.count; i++) {
		struct stack stack = paths->index.list.items[i];

		nodes[i] = (struct path_node){
			.step = paths->steps.items[stack.frame],
			.parent = stack.callers,
			.sibling = nodes[stack.callers].first_child,
		};
		nodes[stack.callers].first_child = i;
	}
	vec__for_each(&paths->ends, end)
		weight__add(&nodes[end->node].total, end->weight);
	for (u32 i = paths->nodes.count - 1; i > PATH_ROOT; i--)
		weight__add(&nodes[nodes[i].parent].total, nodes[i].total);
}

/* Ends without a row have done their part, in the totals. */
static void group_ends(struct call_paths *paths, size_t row_count)
{
	struct path_end *grouped = xcalloc(paths->ends.count, sizeof(*grouped));
	u32 count = 0;

	vec__for_each(&paths->ends, end) {
		if (end->row != NO_ROW)
			paths->rows[end->row].first_end++;
	}
	for (size_t i = 0; i < row_count; i++) {
		u32 size = paths->rows[i].first_end;

		paths->rows[i].first_end = count;
		count += size;
	}
	vec__for_each(&paths->ends, end) {
		if (end->row != NO_ROW) {
			struct row_paths *row = &paths->rows[end->row];

			grouped[row->first_end + row->end_count++] = *end;
		}
	}
	vec__exit(&paths->ends);
	paths->ends.items = grouped;
	paths->ends.count = paths->ends.capacity = count;
}

struct walk {
	struct call_paths *paths;
	u32 *innermost; /* by row: its last node on the way to the one that is visited */
	u32 *depths; /* by node */
};

static void enter(struct walk *walk, u32 number)
{
	struct path_node *node = &walk->paths->nodes.items[number];
	struct row_paths *row;

	walk->depths[number] = walk->depths[node->parent] + 1;
	if (node->step.row == NO_ROW)
		return;
	row = &walk->paths->rows[node->step.row];
	node->outer = walk->innermost[node->step.row];
	walk->innermost[node->step.row] = number;
	node->next_of_row = row->first_node;
	row->first_node = number;
	row->longest_outward = max_u64(row->longest_outward, walk->depths[number]);
	if (node->outer == PATH_ROOT)
		weight__add(&row->children, node->total);
}

/* Depth first, without recursion: chains may be many thousands of frames long. */
static void link_rows(struct walk *walk)
{
	const struct path_node *nodes = walk->paths->nodes.items;
	u32 at = nodes[PATH_ROOT].first_child;

	while (at != PATH_ROOT) {
		enter(walk, at);
		if (nodes[at].first_child) {
			at = nodes[at].first_child;
			continue;
		}
		for (; at != PATH_ROOT; at = nodes[at].parent) {
			if (nodes[at].step.row != NO_ROW)
				walk->innermost[nodes[at].step.row] = nodes[at].outer;
			if (nodes[at].sibling)
				break;
		}
		at = nodes[at].sibling;
	}
}

static bool passes_through(const struct call_paths *paths, u32 node, u32 row)
{
	if (paths->rows[row].first_node == PATH_ROOT)
		return false;
	while (node != PATH_ROOT && paths->nodes.items[node].step.row != row)
		node = paths->nodes.items[node].parent;
	return node != PATH_ROOT;
}

/* A chain may be empty, or start elsewhere than at the sample's own address. */
static void count_own_samples(struct walk *walk)
{
	vec__for_each(&walk->paths->ends, end) {
		struct row_paths *row = &walk->paths->rows[end->row];

		if (!passes_through(walk->paths, end->node, end->row))
			weight__add(&row->children, end->weight);
		row->longest_inward = max_u64(row->longest_inward, walk->depths[end->node]);
		row->longest_outward = max_u64(row->longest_outward, walk->depths[end->node]);
	}
}

static void measure_heights(struct call_paths *paths)
{
	u32 *heights __autofree = xcalloc(paths->nodes.count, sizeof(*heights));

	for (u32 i = paths->nodes.count - 1; i > PATH_ROOT; i--) {
		const struct path_node *node = &paths->nodes.items[i];

		heights[node->parent] = max_u64(heights[node->parent], ++heights[i]);
		if (node->step.row != NO_ROW) {
			struct row_paths *row = &paths->rows[node->step.row];

			row->longest_inward = max_u64(row->longest_inward, heights[i]);
		}
	}
}

void call_paths__finish(struct call_paths *paths, size_t row_count)
{
	struct walk walk = { .paths = paths };

	paths->rows = xcalloc(row_count, sizeof(*paths->rows));
	make_nodes(paths);
	drop_index(paths);
	group_ends(paths, row_count);
	measure_heights(paths);
	walk.innermost = xcalloc(row_count, sizeof(u32));
	walk.depths = xcalloc(paths->nodes.count, sizeof(u32));
	link_rows(&walk);
	count_own_samples(&walk);
	free(walk.innermost);
	free(walk.depths);
}
