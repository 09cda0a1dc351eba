// SPDX-License-Identifier: GPL-2.0-only
#include "process/variables.h"

#include "binary/binaries.h"

/* No more mappings than this lie between a binary's code and its variables. */
#define MOST_SEGMENTS 8

/* The first mapping from @address on, in either direction; NULL if there is none. */
static const struct mapping *nearest(const struct space *space, u64 address, bool upwards)
{
	const struct mapping *mapping = space__find(space, address);
	u64 start = 0, end = U64_MAX;

	if (mapping)
		return mapping;
	space__narrow_to_gap(space, address, &start, &end);
	return space__find(space, upwards ? end : start - 1);
}

static const struct mapping *nearest_code(const struct space *space, u64 address, bool upwards)
{
	const struct mapping *mapping = nearest(space, address, upwards);

	for (int i = 0; mapping && !mapping->binary && i < MOST_SEGMENTS; i++)
		mapping = nearest(space, upwards ? mapping->end : mapping->start - 1, upwards);
	return mapping && mapping->binary && !binary__is_jit(mapping->binary) ? mapping : NULL;
}

/* A binary is loaded in one piece, so its code tells where its variables are, bss included. */
static bool find_beside(const struct mapping *code, u64 address, struct variable *variable)
{
	const struct symbol *symbol;

	if (!code)
		return false;
	address += binary__link_address(code->binary, code->offset) - code->start;
	symbol = binary__data_symbol(code->binary, address);
	if (symbol)
		*variable = (struct variable){ binary__symbol_name(code->binary, symbol),
					       symbol->start, address - symbol->start };
	return symbol;
}

bool space__find_variable(const struct space *space, u64 address, struct variable *variable)
{
	return find_beside(nearest_code(space, address, false), address, variable) ||
	       find_beside(nearest_code(space, address, true), address, variable);
}
