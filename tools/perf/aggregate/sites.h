/* SPDX-License-Identifier: GPL-2.0-only */
/* Sites name frames by their functions, inlined ones too, and lines. Each is worked out once. */
#ifndef FAULTLINE_AGGREGATE_SITES_H
#define FAULTLINE_AGGREGATE_SITES_H

#include "resolve/resolver.h"

/* Equal functions have one address. By default, each offset without a symbol is a function. */
struct site_function {
	const char *name;
	u64 offset; /* where it starts; for an inlined one, where its host does */
	u8 cpumode;
	bool inlined;
	bool is_binary; /* it stands for all the code without a symbol, and is called "[BINARY]" */
};

/* A place in a function. */
struct site {
	u32 frame;
	u32 number; /* counts up from 0 */
	const struct site_function *function;
	struct site *callee; /* the next one that is inlined here, at the same frame */

	/* See sites__locate(). */
	const char *file;
	u32 line;
	bool located;
};

enum inlining {
	INLINE_UNWOUND, /* expand only the frames that DWARF unwinding gave, as perf does */
	INLINE_ALL,
	INLINE_NONE,
};

struct sites_options {
	enum inlining inlining;
	bool full_paths; /* of source files */
	bool whole_binaries; /* all of a binary's code that has no symbol is one function */
};

struct sites *sites__new(struct resolver *resolver, const struct sites_options *options);
void sites__delete(struct sites *sites);

/* All that these give lives as long as @sites. Equal strings have one address. */

/* A frame as a whole: its symbol, and the innermost line. */
struct site *sites__whole(struct sites *sites, u32 frame);

/* The first of the sites that a frame makes in a call chain. The rest follow through callee. */
struct site *sites__outermost(struct sites *sites, u32 frame);

/* Fills in the site's file and line. False if they are unknown. */
bool sites__locate(struct sites *sites, struct site *site);

/* "FILE:LINE", or failing that the offset in the symbol or in the binary. */
const char *sites__source_line(struct sites *sites, struct site *site);

const char *sites__binary_name(struct sites *sites, const struct site *site);
const char *sites__intern(struct sites *sites, const char *text);

struct resolver *sites__resolver(const struct sites *sites);

#define UNKNOWN_NAME "[unknown]"

#endif /* FAULTLINE_AGGREGATE_SITES_H */
