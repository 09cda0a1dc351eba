/* A table of symbols: filled, then finished, then searched. All zeroes is an empty one. */
#ifndef FAULTLINE_BINARY_SYMBOLS_H
#define FAULTLINE_BINARY_SYMBOLS_H

#include "binary/binary.h"
#include "binary/image.h"

struct symbol_entry {
	struct symbol symbol;
	const char *name; /* demangled; NULL until it is asked for */
	u32 outer; /* 1 + the index of the entry that holds its start, or 0 */
	u8 binding; /* STB_ */
	bool sizeless; /* its size is a limit, and the next symbol ends it */
	bool is_stub; /* a PLT entry */
};

/* Every symbol that a binary gives out is part of an entry. */
static inline struct symbol_entry *symbol__entry(const struct symbol *symbol)
{
	return container_of(symbol, struct symbol_entry, symbol);
}

struct symbols {
	VEC(struct symbol_entry) entries;
	struct arena names;
};

void symbols__exit(struct symbols *symbols);

/* @name must outlive the table. The result holds until the next addition. */
struct symbol_entry *symbols__add(struct symbols *symbols, u64 start, u64 size, const char *name,
				  u8 binding);

/* Sorts, and keeps one symbol for each start. More may be added, and it may be called again. */
void symbols__finish(struct symbols *symbols);

struct symbol_entry *symbols__find(const struct symbols *symbols, u64 place);

/*
 * Adds the code that @file names, at the offsets that it has in @loaded; or, if that is NULL, the
 * variables at their link addresses.
 */
void symbols__add_elf(struct symbols *symbols, const struct image *file,
		      const struct image *loaded);

/* Adds the code of a kernel or a module's .text, at their addresses plus @shift. */
void symbols__add_kernel_elf(struct symbols *symbols, const struct image *file, u64 shift);

/* Adds NAME@plt for each stub, to a finished table. */
void symbols__add_stubs(struct symbols *symbols, const struct image *image);

/* Where a function of a finished table is only a jump to nameless code, gives that its name. */
void symbols__follow_jumps(struct symbols *symbols, const struct image *image);

#endif /* FAULTLINE_BINARY_SYMBOLS_H */
