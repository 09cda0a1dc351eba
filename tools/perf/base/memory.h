/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Allocation. Running out of memory is the one error that does not travel up as a value: these
 * functions say so and end the process. Check a size that came from outside before passing it.
 */
#ifndef FAULTLINE_BASE_MEMORY_H
#define FAULTLINE_BASE_MEMORY_H

#include <stdlib.h>

#include "base/types.h"

#define __never_null __attribute__((returns_nonnull, warn_unused_result))

__attribute__((noreturn)) void out_of_memory(void);

__never_null void *xmalloc(size_t size);
__never_null void *xcalloc(size_t count, size_t size);
__never_null void *xreallocarray(void *memory, size_t count, size_t size);
__never_null void *xmemdup(const void *bytes, size_t size);
__never_null char *xstrdup(const char *text);
__never_null char *xstrndup(const char *text, size_t length);
__never_null __printf(1, 2) char *xasprintf(const char *format, ...);

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees a pointer when it leaves its scope: `char *path __autofree = xasprintf(...);` */
#define __autofree __cleanup(free_indirect)

#endif /* FAULTLINE_BASE_MEMORY_H */
