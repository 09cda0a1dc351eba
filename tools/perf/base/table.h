/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A flat hash table with linear probing. Keys are compared as bytes, so a key is a whole number of
 * u64s with no padding. A pointer to a value holds until the next insertion or removal.
 */
#ifndef FAULTLINE_BASE_TABLE_H
#define FAULTLINE_BASE_TABLE_H

#include "base/memory.h"

struct table {
	u64 *slots; /* each: the hash (0 if free), the key, the value */
	u64 *last; /* the slot of the last table__get(), or NULL */
	size_t count;
	size_t capacity; /* 0 or a power of two */
	u32 key_words;
	u32 slot_words;
};

void table__init(struct table *table, size_t key_size, size_t value_size);

/* Frees the slots, which leaves an empty table that can be used again. */
void table__exit(struct table *table);

/* The key's value, or NULL. */
void *table__find(const struct table *table, const void *key);

/* The key's value, which is added as zeroes if need be. @added may be NULL. */
__never_null void *table__get(struct table *table, const void *key, bool *added);

bool table__remove(struct table *table, const void *key);

/* The value after @value, the first for NULL, and NULL after the last. */
void *table__next(const struct table *table, const void *value);

static inline const void *table__key(const struct table *table, const void *value)
{
	return (const u64 *)value - table->key_words;
}

#define table__for_each(table, value) \
	for ((value) = table__next(table, NULL); (value); (value) = table__next(table, value))

#endif /* FAULTLINE_BASE_TABLE_H */
