/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call graph of one row. It holds the whole chains of the row's own samples. Of a sample that
 * only passes through the row it holds the part from there on, in the direction of the graph.
 */
#ifndef FAULTLINE_AGGREGATE_CALL_TREE_H
#define FAULTLINE_AGGREGATE_CALL_TREE_H

#include "aggregate/call_paths.h"
#include "aggregate/labels.h"

struct call_node {
	u32 label;
	u32 first_child, child_count; /* those that are large enough, the largest first */
	struct weight weight; /* of the chains that pass through it or end there */
	struct weight onward; /* of those that go on, into children of any size */
};

struct call_tree_options {
	bool inward; /* from callers to callees */
	bool from_row; /* inward, the chains of its own samples start at the row too */
	u64 least_period; /* of a node */
	double least_of_row; /* of a node in the whole graph, from 0 to 1 */
	double least_share; /* of a node in its parent's onward weight, from 0 to 1 */
};

/* @paths is finished. Both outlive the tree. */
struct call_tree *call_tree__new(const struct call_paths *paths, const struct labels *labels,
				 const struct call_tree_options *options);
void call_tree__delete(struct call_tree *tree);

/* Gives the nodes, which hold until the next call. The first is the root, which has no label. */
const struct call_node *call_tree__build(struct call_tree *tree, u32 row);

/* The child, among @nodes, that all of the node's chains go on to, or NULL. */
static inline const struct call_node *call_node__only_way_on(const struct call_node *node,
							     const struct call_node *nodes)
{
	const struct call_node *child = &nodes[node->first_child];

	return node->child_count == 1 && child->weight.samples == node->weight.samples ? child :
											 NULL;
}

#endif /* FAULTLINE_AGGREGATE_CALL_TREE_H */
