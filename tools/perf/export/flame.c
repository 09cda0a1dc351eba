// SPDX-License-Identifier: GPL-2.0-only
#include "export/flame.h"

#define ROOT 0

/* No node has the root for a child or a sibling, so ROOT also stands for none. */
struct node {
	struct box box;
	u32 parent, first_child, next_sibling;
};

struct node_key {
	u64 parent, name;
};

struct tree {
	VEC(struct node) nodes;
	struct table children;
};

static u32 descend(struct tree *tree, u32 parent, const char *name, enum box_kind kind)
{
	u32 *child = table__get(&tree->children, &(struct node_key){ parent, (size_t)name }, NULL);

	if (*child == ROOT) {
		u32 depth = tree->nodes.items[parent].box.depth + 1;

		*child = tree->nodes.count;
		vec__push(&tree->nodes, { .box = { .name = name, .kind = kind, .depth = depth },
					  .parent = parent });
	}
	return *child;
}

static enum box_kind kind_of(const struct named_function *function)
{
	if (function->in_kernel)
		return BOX_KERNEL;
	return function->binary ? BOX_USER : BOX_OTHER;
}

static void add_sum(struct tree *tree, struct named_stacks *stacks, const struct stack_sum *sum)
{
	u32 node = descend(tree, ROOT, named_stacks__text(stacks, sum->key.comm), BOX_OTHER);

	named_stacks__walk(stacks, sum);
	vec__for_each(&stacks->calls, call) {
		const struct named_function *function = &stacks->functions.items[call->function];

		node = descend(tree, node, function->name, kind_of(function));
	}
	weight__add(&tree->nodes.items[node].box.self, sum->weight);
	weight__add(&tree->nodes.items[node].box.total, sum->weight);
}

static int compare_names_back(const void *a, const void *b)
{
	return strcmp((*(struct node *const *)b)->box.name, (*(struct node *const *)a)->box.name);
}

/* A node comes after its parent, so going backwards finds each total complete. */
static void link_nodes(struct tree *tree)
{
	struct node *nodes = tree->nodes.items;
	VEC(struct node *) by_name = {};

	for (size_t i = tree->nodes.count - 1; i != ROOT; i--) {
		weight__add(&nodes[nodes[i].parent].box.total, nodes[i].box.total);
		vec__push(&by_name, &nodes[i]);
	}
	vec__sort(&by_name, compare_names_back);
	vec__for_each(&by_name, each) {
		struct node *node = *each, *parent = &nodes[node->parent];

		node->next_sibling = parent->first_child;
		parent->first_child = node - nodes;
	}
	vec__exit(&by_name);
}

static void lay_out(struct flame *flame, const struct node *nodes, const struct stack_sums *sums)
{
	u64 start = 0;
	u32 at = ROOT;

	do {
		vec__push(flame, nodes[at].box);
		vec__last(flame)->start = start;
		if (nodes[at].first_child) {
			at = nodes[at].first_child;
			continue;
		}
		for (; at != ROOT; at = nodes[at].parent) {
			start += stack_sums__value(sums, nodes[at].box.self);
			if (nodes[at].next_sibling)
				break;
		}
		at = nodes[at].next_sibling;
	} while (at != ROOT);
}

void flame__init(struct flame *flame, struct named_stacks *stacks)
{
	struct tree tree = {};

	table__init(&tree.children, sizeof(struct node_key), sizeof(u32));
	vec__push(&tree.nodes, { .box.name = named_stacks__text(stacks, "all") });
	vec__for_each(&stacks->sums->list, sum)
		add_sum(&tree, stacks, sum);
	table__exit(&tree.children);
	link_nodes(&tree);
	*flame = (struct flame){};
	lay_out(flame, tree.nodes.items, stacks->sums);
	vec__exit(&tree.nodes);
}

void flame__exit(struct flame *flame)
{
	vec__exit(flame);
}
