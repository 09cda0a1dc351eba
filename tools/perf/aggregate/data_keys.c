// SPDX-License-Identifier: GPL-2.0-only
#include "aggregate/data_keys.h"

#include "aggregate/key_values.h"
#include "process/variables.h"

union key_value data_key__read_symbol(struct key_store *store,
				      const struct sort_key *key __maybe_unused,
				      const struct occurrence *occurrence)
{
	const struct item *item = occurrence->item;
	const struct space *space = item->thread->space;
	u64 address = item->sample.address;
	struct data_place place = { .address = address, .cpumode = PERF_RECORD_MISC_USER };
	const struct data_place **known;
	struct variable variable;

	if (space__find_variable(space, address, &variable)) {
		place.address = variable.start + variable.offset;
		place.symbol = variable.name;
		place.offset = variable.offset;
	} else if (!space__find(space, address)) {
		place.cpumode = record__cpumode(&item->record);
	}
	known = table__get(&store->data_places, &place, NULL);
	if (!*known)
		*known = memcpy(arena__alloc(&store->arena, sizeof(place)), &place, sizeof(place));
	return (union key_value){ .data = *known };
}

union key_value data_key__read_object(struct key_store *store,
				      const struct sort_key *key __maybe_unused,
				      const struct occurrence *occurrence)
{
	const struct item *item = occurrence->item;
	const struct mapping *mapping = space__find(item->thread->space, item->sample.address);
	const char *name = mapping ? basename(mapping->name) : UNKNOWN_NAME;

	return (union key_value){ .text = sites__intern(store->sites, name) };
}
