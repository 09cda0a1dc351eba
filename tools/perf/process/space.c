// SPDX-License-Identifier: GPL-2.0-only
#include "process/space.h"

#include "base/spans.h"
#include "binary/binaries.h"

struct space {
	struct spans mappings;
	u64 generation, code_generation; /* 0 when empty */
	u64 *generations;
};

static void move_offset(void *mapping, u64 distance)
{
	((struct mapping *)mapping)->offset += distance;
}

static bool is_code(const void *mapping)
{
	return ((const struct mapping *)mapping)->binary;
}

static const struct span_kind mapping_kind = { sizeof(struct mapping), move_offset, is_code };

struct space *space__new(u64 *generations)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->generations = generations;
	return space;
}

void space__delete(struct space *space)
{
	if (space)
		spans__assign(&space->mappings, NULL);
	free(space);
}

void space__assign(struct space *space, const struct space *model)
{
	spans__assign(&space->mappings, model ? &model->mappings : NULL);
	space->generation = model ? model->generation : 0;
	space->code_generation = model ? model->code_generation : 0;
}

void space__add(struct space *space, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	space->generation = ++*space->generations;
	if (spans__set(&space->mappings, &mapping_kind, mapping->start, mapping->end, mapping) ||
	    mapping->binary)
		space->code_generation = space->generation;
}

const struct mapping *space__find(const struct space *space, u64 address)
{
	return spans__find(&space->mappings, address);
}

void space__narrow_to_gap(const struct space *space, u64 address, u64 *start, u64 *end)
{
	spans__narrow_to_gap(&space->mappings, address, start, end);
}

size_t space__count(const struct space *space)
{
	return spans__count(&space->mappings);
}

u64 space__generation(const struct space *space)
{
	return space->generation;
}

u64 space__code_generation(const struct space *space)
{
	return space->code_generation;
}

static void keep_mapping(void *item, void *names)
{
	struct mapping *mapping = item;

	mapping->name = names__intern(names, mapping->name);
	if (mapping->binary)
		binary__keep(mapping->binary);
	if (mapping->replaced)
		binary__keep(mapping->replaced);
}

void space__keep(struct space *space, struct names *names)
{
	spans__visit(&space->mappings, keep_mapping, names);
}
