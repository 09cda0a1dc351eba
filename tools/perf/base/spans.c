// SPDX-License-Identifier: GPL-2.0-only
/*
 * The items form a treap, ordered by address. Sets share nodes, and a change copies only the shared
 * nodes on its path, so no operation but a visit costs time in proportion to the set.
 */
#include "base/spans.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum {
	START,
	END
};

struct span_node {
	struct span_node *lower, *higher;
	u32 priority; /* no lower than its children's */
	u32 users;
	u32 count; /* of the items in this tree */
	bool is_marked, holds_marked; /* its own item; any in this tree */
	u64 item[];
};

static u32 count_of(const struct span_node *tree)
{
	return tree ? tree->count : 0;
}

static bool holds_marked(const struct span_node *tree)
{
	return tree && tree->holds_marked;
}

/* Call it whenever the node's children have changed. */
static struct span_node *node__sum_up(struct span_node *node)
{
	node->count = 1 + count_of(node->lower) + count_of(node->higher);
	node->holds_marked =
		node->is_marked || holds_marked(node->lower) || holds_marked(node->higher);
	return node;
}

/* The priority comes from the node's address, so that no recording can choose the tree's shape. */
static struct span_node *node__new(const struct span_kind *kind, const void *item)
{
	struct span_node *node = xmalloc(sizeof(*node) + kind->item_size);
	u64 hash = (uintptr_t)node * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
	*node = (struct span_node){ .priority = hash >> 32, .users = 1 };
	memcpy(node->item, item, kind->item_size);
	node->is_marked = kind->is_marked && kind->is_marked(item);
	return node__sum_up(node);
}

static struct span_node *node__get(struct span_node *node)
{
	if (node)
		node->users++;
	return node;
}

static void node__put(struct span_node *node)
{
	if (!node || --node->users)
		return;
	node__put(node->lower);
	node__put(node->higher);
	free(node);
}

/* Trades a reference to @node for one to an equal node that may be changed. */
static struct span_node *node__unshare(const struct span_kind *kind, struct span_node *node)
{
	struct span_node *copy;

	if (node->users == 1)
		return node;
	node->users--;
	copy = xmemdup(node, sizeof(*node) + kind->item_size);
	copy->users = 1;
	node__get(copy->lower);
	node__get(copy->higher);
	return copy;
}

/* Consumes both trees. All of @lower lies below all of @higher. */
static struct span_node *join(const struct span_kind *kind, struct span_node *lower,
			      struct span_node *higher)
{
	if (!lower || !higher)
		return lower ?: higher;
	if (lower->priority > higher->priority) {
		lower = node__unshare(kind, lower);
		lower->higher = join(kind, lower->higher, higher);
		return node__sum_up(lower);
	}
	higher = node__unshare(kind, higher);
	higher->lower = join(kind, lower, higher->lower);
	return node__sum_up(higher);
}

struct cut {
	const struct span_kind *kind;
	u64 address;
	struct span_node *rest; /* the upper part of the item that spans the address, or NULL */
};

static void cut_item(struct cut *cut, struct span_node *node)
{
	cut->rest = node__new(cut->kind, node->item);
	if (cut->kind->before_trim)
		cut->kind->before_trim(cut->rest->item, cut->address - node->item[START]);
	cut->rest->item[START] = cut->address;
	node->item[END] = cut->address;
}

/* Consumes @tree. */
static void split_nodes(struct cut *cut, struct span_node *tree, struct span_node **lower,
			struct span_node **higher)
{
	if (!tree) {
		*lower = *higher = NULL;
		return;
	}
	tree = node__unshare(cut->kind, tree);
	if (tree->item[START] >= cut->address) {
		*higher = tree;
		split_nodes(cut, tree->lower, lower, &tree->lower);
	} else {
		*lower = tree;
		split_nodes(cut, tree->higher, &tree->higher, higher);
		if (tree->item[END] > cut->address)
			cut_item(cut, tree);
	}
	node__sum_up(tree);
}

/* Leaves in @tree what lies below @address, and gives the remainder. */
static struct span_node *split(const struct span_kind *kind, struct span_node **tree, u64 address)
{
	struct cut cut = { kind, address, NULL };
	struct span_node *higher;

	split_nodes(&cut, *tree, tree, &higher);
	return join(kind, cut.rest, higher);
}

void spans__assign(struct spans *spans, const struct spans *model)
{
	struct span_node *old = spans->root;

	spans->root = model ? node__get(model->root) : NULL;
	node__put(old);
}

size_t spans__count(const struct spans *spans)
{
	return count_of(spans->root);
}

const void *spans__find(const struct spans *spans, u64 address)
{
	const struct span_node *node = spans->root;

	while (node) {
		if (address < node->item[START])
			node = node->lower;
		else if (address >= node->item[END])
			node = node->higher;
		else
			return node->item;
	}
	return NULL;
}

void *spans__own(struct spans *spans, const struct span_kind *kind, u64 address)
{
	for (struct span_node **link = &spans->root; *link;) {
		struct span_node *node = *link = node__unshare(kind, *link);

		if (address >= node->item[START] && address < node->item[END])
			return node->item;
		link = address < node->item[START] ? &node->lower : &node->higher;
	}
	return NULL;
}

void spans__narrow_to_gap(const struct spans *spans, u64 address, u64 *start, u64 *end)
{
	for (const struct span_node *node = spans->root; node;) {
		if (address < node->item[START]) {
			*end = min_u64(*end, node->item[START]);
			node = node->lower;
		} else {
			*start = max_u64(*start, node->item[END]);
			node = node->higher;
		}
	}
}

bool spans__set(struct spans *spans, const struct span_kind *kind, u64 start, u64 end,
		const void *item)
{
	struct span_node *covered, *higher;
	bool marked;

	if (start >= end)
		return false;
	covered = split(kind, &spans->root, start);
	higher = split(kind, &covered, end);
	if (item)
		spans->root = join(kind, spans->root, node__new(kind, item));
	spans->root = join(kind, spans->root, higher);
	marked = holds_marked(covered);
	node__put(covered);
	return marked;
}

void spans__visit(struct spans *spans, void (*visit)(void *item, void *context), void *context)
{
	for (struct span_node *node = spans->root; node; node = node->higher) {
		spans__visit(&(struct spans){ node->lower }, visit, context);
		visit(node->item, context);
	}
}
