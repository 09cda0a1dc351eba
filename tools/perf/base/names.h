/* SPDX-License-Identifier: GPL-2.0-only */
/* Interned strings: equal text gives the same pointer. All zeroes is an empty set. */
#ifndef FAULTLINE_BASE_NAMES_H
#define FAULTLINE_BASE_NAMES_H

#include "base/arena.h"
#include "base/table.h"

struct names {
	struct arena arena;
	struct table by_hash;
	size_t count;
};

/* The result lives until names__exit(). */
const char *names__intern(struct names *names, const char *text);
const char *names__intern_bytes(struct names *names, const char *text, size_t length);
__printf(2, 3) const char *names__format(struct names *names, const char *format, ...);

void names__exit(struct names *names);

#endif /* FAULTLINE_BASE_NAMES_H */
