/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds code by its name, in a file or in the running kernel. */
#ifndef FAULTLINE_BINARY_SYMBOL_SEARCH_H
#define FAULTLINE_BINARY_SYMBOL_SEARCH_H

#include "binary/symbols.h"

struct symbol_search {
	struct image *image, *debug; /* NULL for the kernel */
	struct symbols symbols; /* never finished, since that would drop the aliases */
};

/* In a file, @start is an offset. */
struct symbol_match {
	u64 start, size;
	bool is_global;
};

struct symbol_matches {
	VEC(struct symbol_match) list; /* by start, each once */
	const char *similar; /* if there are none, what may have been meant, or NULL */
};

/* @search starts as zeroes, and needs symbol_search__exit() whatever the outcome. */
int symbol_search__open_file(struct symbol_search *search, const char *path, struct error *err);
int symbol_search__open_kernel(struct symbol_search *search, const char *kallsyms,
			       struct error *err);
void symbol_search__exit(struct symbol_search *search);

/* A name matches with or without its version, and mangled or not. */
void symbol_search__find(const struct symbol_search *search, const char *name,
			 struct symbol_matches *matches);
void symbol_matches__exit(struct symbol_matches *matches);

/* All of a file, or the kernel from its first function to its last. */
struct symbol_match symbol_search__everything(const struct symbol_search *search);

#endif /* FAULTLINE_BINARY_SYMBOL_SEARCH_H */
