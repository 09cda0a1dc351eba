// SPDX-License-Identifier: GPL-2.0-only
#include "base/table.h"

#include <assert.h>
#include <string.h>

#define FIRST_CAPACITY 16

static inline u64 key_word(const void *key, u32 index)
{
	u64 word;

	memcpy(&word, (const u8 *)key + index * sizeof(word), sizeof(word));
	return word;
}

/* Folding the 128-bit product lets every bit of the key reach the low bits, which pick the slot. */
static inline u64 hash_key(const void *key, u32 words)
{
	u64 hash = 0x2545f4914f6cdd1dULL;

	for (u32 i = 0; i < words; i++) {
		__uint128_t product =
			(__uint128_t)(hash ^ key_word(key, i)) * 0x9e3779b97f4a7c15ULL;

		hash = (u64)product ^ (u64)(product >> 64);
	}
	return hash | 1ULL << 63;
}

static inline u64 *slot_at(const struct table *table, size_t index)
{
	return table->slots + (index & (table->capacity - 1)) * table->slot_words;
}

static inline void *value_of(const struct table *table, u64 *slot)
{
	return slot + 1 + table->key_words;
}

static inline bool holds_key(const u64 *slot, const void *key, u32 words)
{
	for (u32 i = 0; i < words; i++) {
		if (slot[1 + i] != key_word(key, i))
			return false;
	}
	return true;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline u64 *probe(const struct table *table, const void *key, u32 words, u64 hash)
{
	for (size_t index = hash;; index++) {
		u64 *slot = slot_at(table, index);

		if (!*slot || (*slot == hash && holds_key(slot, key, words)))
			return slot;
	}
}

static void grow(struct table *table)
{
	size_t slot_size = table->slot_words * sizeof(u64);
	struct table old = *table;

	table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	table->slots = xcalloc(table->capacity, slot_size);
	for (size_t i = 0; i < old.capacity; i++) {
		const u64 *slot = slot_at(&old, i);

		if (*slot)
			memcpy(probe(table, slot + 1, table->key_words, *slot), slot, slot_size);
	}
	free(old.slots);
}

void table__init(struct table *table, size_t key_size, size_t value_size)
{
	assert(key_size && key_size % sizeof(u64) == 0);
	*table = (struct table){
		.key_words = key_size / sizeof(u64),
		.slot_words = 1 + (key_size + align_up(value_size, sizeof(u64))) / sizeof(u64),
	};
}

void table__exit(struct table *table)
{
	free(table->slots);
	table->slots = table->last = NULL;
	table->count = 0;
	table->capacity = 0;
}

static inline void *find(const struct table *table, const void *key, u32 words)
{
	u64 *slot = probe(table, key, words, hash_key(key, words));

	return *slot ? slot + 1 + words : NULL;
}

void *table__find(const struct table *table, const void *key)
{
	if (!table->count)
		return NULL;
	/* Most keys are one word, for which the loops fall away. */
	return table->key_words == 1 ? find(table, key, 1) : find(table, key, table->key_words);
}

static __attribute__((noinline)) void *get(struct table *table, const void *key, bool *added)
{
	u32 words = table->key_words;
	u64 hash = hash_key(key, words);
	u64 *slot;

	if (unlikely(!table->capacity))
		grow(table);
	slot = probe(table, key, words, hash);
	if (added)
		*added = !*slot;
	if (unlikely(!*slot)) {
		if (4 * (table->count + 1) > 3 * table->capacity) {
			grow(table);
			slot = probe(table, key, words, hash);
		}
		*slot = hash;
		memcpy(slot + 1, key, words * sizeof(u64));
		table->count++;
	}
	table->last = slot;
	return value_of(table, slot);
}

/* Keys often come in runs, and comparing is quicker than hashing. */
void *table__get(struct table *table, const void *key, bool *added)
{
	u64 *last = table->last;

	if (!last || last[1] != key_word(key, 0) ||
	    !holds_key(last + 1, (const u64 *)key + 1, table->key_words - 1))
		return get(table, key, added);
	if (added)
		*added = false;
	return value_of(table, last);
}

/* Later members of the run move back into the hole, so that no probe stops short of its key. */
bool table__remove(struct table *table, const void *key)
{
	size_t slot_size = table->slot_words * sizeof(u64);
	size_t mask = table->capacity - 1;
	u64 *value = table__find(table, key);
	size_t hole;

	if (!value)
		return false;
	hole = (value - 1 - table->key_words - table->slots) / table->slot_words;
	for (size_t index = hole + 1; *slot_at(table, index); index++) {
		const u64 *slot = slot_at(table, index);

		if (((index - *slot) & mask) >= ((index - hole) & mask)) {
			memcpy(slot_at(table, hole), slot, slot_size);
			hole = index;
		}
	}
	memset(slot_at(table, hole), 0, slot_size);
	table->count--;
	table->last = NULL;
	return true;
}

void *table__next(const struct table *table, const void *value)
{
	size_t index = 0;

	if (value)
		index = ((const u64 *)table__key(table, value) - table->slots) / table->slot_words +
			1;
	for (; index < table->capacity; index++) {
		if (*slot_at(table, index))
			return value_of(table, slot_at(table, index));
	}
	return NULL;
}
