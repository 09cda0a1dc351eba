// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit/code.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/text.h"

#define BLOCK_BITS 10
#define LARGEST_SMALL_CODE (32ULL << BLOCK_BITS)

/* Lists have the newest code first. */
struct jit_link {
	struct jit_link *older;
	long index;
};

void jit_codes__init(struct jit_codes *codes)
{
	*codes = (struct jit_codes){};
	table__init(&codes->by_block, sizeof(u64), sizeof(struct jit_link *));
}

void jit_codes__exit(struct jit_codes *codes)
{
	vec__exit(&codes->all);
	table__exit(&codes->by_block);
	arena__exit(&codes->arena);
	names__exit(&codes->files);
}

static void link_newest(struct jit_codes *codes, struct jit_link **list)
{
	struct jit_link *link = arena__alloc(&codes->arena, sizeof(*link));

	*link = (struct jit_link){ *list, codes->all.count - 1 };
	*list = link;
}

/* @name is in the arena. */
static struct jit_code *add_named(struct jit_codes *codes, u64 address, u64 size, u64 time,
				  const char *name)
{
	struct jit_code *code;

	if (!size || size >= U32_MAX || address + size < address)
		return NULL;
	code = arena__alloc(&codes->arena, sizeof(*code));
	code->entry.symbol = (struct symbol){ address, size, name };
	code->address = address;
	code->time = time;
	vec__push(&codes->all, code);
	if (size > LARGEST_SMALL_CODE) {
		link_newest(codes, &codes->large);
		return code;
	}
	for (u64 block = address >> BLOCK_BITS; block <= (address + size - 1) >> BLOCK_BITS;
	     block++)
		link_newest(codes, table__get(&codes->by_block, &block, NULL));
	return code;
}

struct jit_code *jit_codes__add(struct jit_codes *codes, u64 address, u64 size, u64 time,
				const char *name)
{
	return add_named(codes, address, size, time,
			 arena__string(&codes->arena, name, strlen(name)));
}

void jit_codes__move(struct jit_codes *codes, const struct jit_code *old, u64 address, u64 size,
		     u64 time)
{
	struct jit_code *code = add_named(codes, address, size, time, old->entry.symbol.raw_name);

	if (code) {
		code->lines = old->lines;
		code->line_count = old->line_count;
		code->frames = old->frames;
	}
}

struct search {
	const struct jit_codes *codes;
	u64 address, time;
	bool gave_up;
};

static const struct jit_link *first_over(struct search *search, const struct jit_link *link)
{
	for (size_t passed = 0; link && passed < JIT_OVERLAP_MAX; link = link->older, passed++) {
		const struct jit_code *code = search->codes->all.items[link->index];

		if (search->address - code->address < code->entry.symbol.size &&
		    code->time <= search->time)
			return link;
	}
	search->gave_up |= !!link;
	return NULL;
}

long jit_codes__find(const struct jit_codes *codes, u64 address, u64 time, bool *ambiguous)
{
	struct search search = { codes, address, time, false };
	u64 block = address >> BLOCK_BITS;
	struct jit_link **list = table__find(&codes->by_block, &block);
	const struct jit_link *small = first_over(&search, list ? *list : NULL);
	const struct jit_link *large = first_over(&search, codes->large);
	const struct jit_link *found =
		!small || (large && large->index > small->index) ? large : small;
	const struct jit_link *before;

	if (search.gave_up)
		return JIT_CROWDED;
	if (!found)
		return -1;
	if (ambiguous) {
		before = first_over(&search, found->older) ?: found == small ? large : small;
		*ambiguous = before &&
			     strcmp(codes->all.items[before->index]->entry.symbol.raw_name,
				    codes->all.items[found->index]->entry.symbol.raw_name) != 0;
	}
	return found->index;
}

static bool take_hex(char **text, u64 *value)
{
	*text += strspn(*text, " \t");
	if (!isxdigit((u8) * *text))
		return false;
	*value = strtoull(*text, text, 16);
	return isblank((u8) * *text);
}

size_t perf_map__parse(struct jit_codes *codes, char *text)
{
	size_t malformed = 0;
	u64 address, size;

	for (char *line; (line = text__next(&text, LINE_ENDS));) {
		if (take_hex(&line, &address) && take_hex(&line, &size))
			jit_codes__add(codes, address, size, 0, line + strspn(line, " \t"));
		else
			malformed++;
	}
	return malformed;
}
