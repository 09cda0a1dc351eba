// SPDX-License-Identifier: GPL-2.0-only
/*
 * The mappings form a treap, ordered by address. Spaces share nodes, and a change copies only the
 * shared nodes on its path, so neither a fork nor an mmap() costs time in proportion to the space.
 */
#include "process/space.h"

#include "binary/binaries.h"

#include <stdint.h>

struct node {
	struct node *lower, *higher;
	struct mapping mapping;
	u32 priority; /* no lower than its children's */
	u32 users;
};

struct space {
	struct node *root;
	u64 generation, code_generation; /* 0 when empty */
	u64 *generations;
};

/* The priority comes from the node's address, so that no recording can choose the tree's shape. */
static struct node *node__new(const struct mapping *mapping)
{
	struct node *node = xmalloc(sizeof(*node));
	u64 hash = (uintptr_t)node * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
	*node = (struct node){ .mapping = *mapping, .priority = hash >> 32, .users = 1 };
	return node;
}

static struct node *node__get(struct node *node)
{
	if (node)
		node->users++;
	return node;
}

static void node__put(struct node *node)
{
	if (!node || --node->users)
		return;
	node__put(node->lower);
	node__put(node->higher);
	free(node);
}

/* Trades a reference to @node for one to an equal node that may be changed. */
static struct node *node__unshare(struct node *node)
{
	struct node *copy;

	if (node->users == 1)
		return node;
	node->users--;
	copy = xmemdup(node, sizeof(*node));
	copy->users = 1;
	node__get(copy->lower);
	node__get(copy->higher);
	return copy;
}

/* Consumes both trees. All of @lower lies below all of @higher. */
static struct node *join(struct node *lower, struct node *higher)
{
	if (!lower || !higher)
		return lower ?: higher;
	if (lower->priority > higher->priority) {
		lower = node__unshare(lower);
		lower->higher = join(lower->higher, higher);
		return lower;
	}
	higher = node__unshare(higher);
	higher->lower = join(lower, higher->lower);
	return higher;
}

/* Consumes @tree. A mapping that spans @address is cut there, and its upper part put in @rest. */
static void split_nodes(struct node *tree, u64 address, struct node **lower, struct node **higher,
			struct node **rest)
{
	if (!tree) {
		*lower = *higher = NULL;
		return;
	}
	tree = node__unshare(tree);
	if (tree->mapping.start >= address) {
		*higher = tree;
		split_nodes(tree->lower, address, lower, &tree->lower, rest);
		return;
	}
	*lower = tree;
	split_nodes(tree->higher, address, &tree->higher, higher, rest);
	if (tree->mapping.end > address) {
		*rest = node__new(&tree->mapping);
		(*rest)->mapping.offset += address - tree->mapping.start;
		(*rest)->mapping.start = address;
		tree->mapping.end = address;
	}
}

/* Leaves in @tree what lies below @address, and gives the remainder. */
static struct node *split(struct node **tree, u64 address)
{
	struct node *higher, *rest = NULL;

	split_nodes(*tree, address, tree, &higher, &rest);
	return join(rest, higher);
}

static bool holds_code(const struct node *tree)
{
	return tree &&
	       (tree->mapping.binary || holds_code(tree->lower) || holds_code(tree->higher));
}

struct space *space__new(u64 *generations)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->generations = generations;
	return space;
}

void space__delete(struct space *space)
{
	if (space)
		node__put(space->root);
	free(space);
}

void space__assign(struct space *space, const struct space *model)
{
	struct node *old = space->root;

	*space = model ? *model : (struct space){ .generations = space->generations };
	node__get(space->root);
	node__put(old);
}

void space__add(struct space *space, const struct mapping *mapping)
{
	struct node *covered, *higher;

	if (mapping->start >= mapping->end)
		return;
	covered = split(&space->root, mapping->start);
	higher = split(&covered, mapping->end);
	space->root = join(join(space->root, node__new(mapping)), higher);
	space->generation = ++*space->generations;
	if (mapping->binary || holds_code(covered))
		space->code_generation = space->generation;
	node__put(covered);
}

const struct mapping *space__find(const struct space *space, u64 address)
{
	const struct node *node = space->root;

	while (node) {
		if (address < node->mapping.start)
			node = node->lower;
		else if (address >= node->mapping.end)
			node = node->higher;
		else
			return &node->mapping;
	}
	return NULL;
}

void space__narrow_to_gap(const struct space *space, u64 address, u64 *start, u64 *end)
{
	for (const struct node *node = space->root; node;) {
		if (address < node->mapping.start) {
			*end = min_u64(*end, node->mapping.start);
			node = node->lower;
		} else {
			*start = max_u64(*start, node->mapping.end);
			node = node->higher;
		}
	}
}

u64 space__generation(const struct space *space)
{
	return space->generation;
}

u64 space__code_generation(const struct space *space)
{
	return space->code_generation;
}

/* Shared nodes are changed in place: they mean the same afterwards. */
static void keep_nodes(struct node *node, struct names *names)
{
	for (; node; node = node->higher) {
		keep_nodes(node->lower, names);
		node->mapping.name = names__intern(names, node->mapping.name);
		if (node->mapping.binary)
			binary__keep(node->mapping.binary);
	}
}

void space__keep(struct space *space, struct names *names)
{
	keep_nodes(space->root, names);
}
