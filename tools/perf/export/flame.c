// SPDX-License-Identifier: GPL-2.0-only
#include "export/flame.h"

#include "export/export.h"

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

enum box_kind box_kind__of(const struct named_function *function)
{
	if (function->in_kernel)
		return BOX_KERNEL;
	return function->binary ? BOX_USER : BOX_OTHER;
}

static void add_sum(struct tree *tree, struct profile *profile, const struct profile_sum *sum)
{
	u32 node = descend(tree, ROOT, profile__text(profile, sum->comm), BOX_OTHER);

	profile__walk(profile, sum);
	vec__for_each(&profile->calls, call) {
		const struct named_function *function = &profile->functions.items[call->function];

		node = descend(tree, node, function->name, box_kind__of(function));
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

static void lay_out(struct flame *flame, const struct node *nodes, const struct profile *profile)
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
			start += profile__value(profile, nodes[at].box.self);
			if (nodes[at].next_sibling)
				break;
		}
		at = nodes[at].next_sibling;
	} while (at != ROOT);
}

void flame__init(struct flame *flame, struct profile *profile)
{
	struct tree tree = {};

	table__init(&tree.children, sizeof(struct node_key), sizeof(u32));
	vec__push(&tree.nodes, { .box.name = profile__text(profile, "all") });
	vec__for_each(&profile->sums, sum)
		add_sum(&tree, profile, sum);
	table__exit(&tree.children);
	link_nodes(&tree);
	*flame = (struct flame){};
	lay_out(flame, tree.nodes.items, profile);
	vec__exit(&tree.nodes);
}

void flame__exit(struct flame *flame)
{
	vec__exit(flame);
}

/* A semicolon in a name would make two frames of it. */
static void add_name(struct out *line, const char *name)
{
	for (; *name; name++) {
		if (*name == ';')
			out__string(line, "\\x3b");
		else
			out__char(line, *name);
	}
}

void export__folded(struct out *out, struct profile *profile)
{
	struct out line __cleanup(out__exit) = OUT_MEMORY;
	struct flame flame __cleanup(flame__exit);
	size_t *ends __autofree = NULL; /* of the line, by depth */

	flame__init(&flame, profile);
	ends = xcalloc(flame.count, sizeof(*ends));
	for (size_t i = 1; i < flame.count; i++) {
		const struct box *box = &flame.items[i];

		line.size = ends[box->depth - 1];
		out__string(&line, box->depth > 1 ? ";" : "");
		add_name(&line, box->name);
		ends[box->depth] = line.size;
		if (!box->self.samples)
			continue;
		out__string(out, out__terminate(&line));
		out__format(out, " %llu\n", profile__value(profile, box->self));
	}
}
