// SPDX-License-Identifier: GPL-2.0-only
#include "binary/symbols.h"

#include "binary/demangle.h"

#define RADIX_BITS 11
#define RADIX (1U << RADIX_BITS)

void symbols__exit(struct symbols *symbols)
{
	vec__exit(&symbols->entries);
	arena__exit(&symbols->names);
}

struct symbol_entry *symbols__add(struct symbols *symbols, u64 start, u64 size, const char *name,
				  u8 binding)
{
	struct symbol_entry *entry = vec__add(&symbols->entries);

	entry->symbol = (struct symbol){ start, size, name };
	entry->binding = binding;
	return entry;
}

/* Positive if @b reads better than @a: it has fewer leading underscores, or else is longer. */
static long compare_names(const char *a, const char *b)
{
	char *plain_a __autofree = NULL, *plain_b __autofree = NULL;

	/* The variants of a constructor are most aliases, and differ in one character. */
	if (strlen(a) != strlen(b)) {
		plain_a = demangle(a);
		plain_b = demangle(b);
		a = plain_a ?: a;
		b = plain_b ?: b;
	}
	return (long)(strspn(a, "_") - strspn(b, "_")) ?: (long)(strlen(b) - strlen(a));
}

static int binding_rank(u8 binding)
{
	return binding == STB_GLOBAL ? 2 : binding != STB_WEAK;
}

/* The choice among aliases gives the names that perf's users know. */
static bool is_better(const struct symbol_entry *later, const struct symbol_entry *best)
{
	if (later->is_stub != best->is_stub)
		return later->is_stub;
	if (later->sizeless || best->sizeless)
		return best->sizeless;
	if (binding_rank(later->binding) != binding_rank(best->binding))
		return binding_rank(later->binding) > binding_rank(best->binding);
	return compare_names(best->symbol.raw_name, later->symbol.raw_name) > 0;
}

/* The indexes of the entries by start, to be freed. Equal ones keep their order. */
static u32 *sorted_order(const struct symbol_entry *entries, u32 count)
{
	u32 *order = xcalloc(count, sizeof(u32)), *spare = xcalloc(count, sizeof(u32));
	u64 *starts __autofree = xcalloc(count, sizeof(u64));
	u64 varying = 0;

	for (u32 i = 0; i < count; i++) {
		order[i] = i;
		starts[i] = entries[i].symbol.start;
		varying |= starts[i] ^ starts[0];
	}
	for (u32 shift = 0; shift < 64 && varying >> shift; shift += RADIX_BITS) {
		u32 first[RADIX + 1] = {}, *from = order;

		for (u32 i = 0; i < count; i++)
			first[(starts[i] >> shift) % RADIX + 1]++;
		for (u32 digit = 1; digit < RADIX; digit++)
			first[digit] += first[digit - 1];
		for (u32 i = 0; i < count; i++)
			spare[first[(starts[from[i]] >> shift) % RADIX]++] = from[i];
		order = spare;
		spare = from;
	}
	free(spare);
	return order;
}

/* @number is 1 + an index. Gives that of the entry, or of one around it, that holds @place. */
static u32 holder(const struct symbol_entry *entries, u32 number, u64 place)
{
	while (number &&
	       place - entries[number - 1].symbol.start >= entries[number - 1].symbol.size)
		number = entries[number - 1].outer;
	return number;
}

static void append(struct symbols *symbols, struct symbol_entry entry)
{
	if (symbols->entries.count) {
		struct symbol_entry *last = vec__last(&symbols->entries);

		if (last->sizeless)
			last->symbol.size =
				min_u64(last->symbol.size, entry.symbol.start - last->symbol.start);
	}
	entry.outer = holder(symbols->entries.items, symbols->entries.count, entry.symbol.start);
	/* A label inside a function is no function. */
	if (!entry.sizeless || !entry.outer)
		vec__push(&symbols->entries, entry);
}

void symbols__finish(struct symbols *symbols)
{
	struct symbol_entry *added __autofree = symbols->entries.items;
	u32 count = symbols->entries.count;
	u32 *order __autofree = count ? sorted_order(added, count) : NULL;

	symbols->entries = (typeof(symbols->entries)){};
	vec__reserve(&symbols->entries, count);
	for (u32 i = 0; i < count;) {
		const struct symbol_entry *best = &added[order[i]];

		while (++i < count && added[order[i]].symbol.start == best->symbol.start) {
			if (is_better(&added[order[i]], best))
				best = &added[order[i]];
		}
		append(symbols, *best);
	}
}

struct symbol_entry *symbols__find(const struct symbols *symbols, u64 place)
{
	u32 low = 0, high = symbols->entries.count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (symbols->entries.items[middle].symbol.start <= place)
			low = middle + 1;
		else
			high = middle;
	}
	low = holder(symbols->entries.items, low, place);
	return low ? &symbols->entries.items[low - 1] : NULL;
}
