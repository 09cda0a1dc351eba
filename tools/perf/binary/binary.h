/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code and its names: an ELF file, the kernel, a module, the vdso, or a JIT's output. A binary is
 * read when it is first asked about. A place in it is an offset: the address, less the mapping's
 * start, plus the mapping's offset. For the kernel and for JIT code it is the address itself.
 */
#ifndef FAULTLINE_BINARY_BINARY_H
#define FAULTLINE_BINARY_BINARY_H

#include "base/notes.h"
#include "perfdata/recording.h"

struct binary;

struct symbol {
	u64 start; /* an offset */
	u64 size;
	const char *raw_name; /* see binary__symbol_name() */
};

struct source_line {
	const char *function; /* NULL if unknown */
	const char *file; /* NULL if unknown */
	u32 line;
	bool inlined; /* the function was inlined into that of the next entry */
};

/* The file name of the mapping, and its last part or short form, as perf prints them. */
const char *binary__path(const struct binary *binary);
const char *binary__name(const struct binary *binary);

/* NULL if no symbol covers @offset. A symbol has one address for as long as its binary lives. */
const struct symbol *binary__symbol(struct binary *binary, u64 offset);

/* Returns true once binary__symbol() has been called, after which it is cheap. */
bool binary__was_asked_for_names(const struct binary *binary);

/* The variable that covers a link address. Its start is a link address too. */
const struct symbol *binary__data_symbol(struct binary *binary, u64 address);

/* Demangled, unless the options say otherwise. */
const char *binary__symbol_name(struct binary *binary, const struct symbol *symbol);

/* The address that objdump and addr2line use for @offset. */
u64 binary__link_address(struct binary *binary, u64 offset);

/* Fills in the source lines at @offset, innermost first, and gives their number. */
size_t binary__lines(struct binary *binary, u64 offset, struct source_line *lines, size_t room);

#endif /* FAULTLINE_BINARY_BINARY_H */
