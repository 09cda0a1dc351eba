/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growing array of any type: `VEC(u64) ids = {};`. All zeroes is an empty one.
 * The macros evaluate their first argument more than once.
 */
#ifndef FAULTLINE_BASE_VEC_H
#define FAULTLINE_BASE_VEC_H

#include <string.h>

#include "base/memory.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

static inline void *vec__grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (likely(items && wanted <= *capacity))
		return items;
	*capacity = max_u64(max_u64(wanted, 4), 2 * *capacity);
	return xreallocarray(items, *capacity, item_size);
}

#define vec__item_size(vec) sizeof(typeof(*(vec)->items))

#define vec__reserve(vec, wanted) \
	((vec)->items = vec__grow((vec)->items, &(vec)->capacity, wanted, vec__item_size(vec)))

/* Adds a zeroed item, and gives a pointer that holds until the array next grows. */
#define vec__add(vec)                         \
	(vec__reserve(vec, (vec)->count + 1), \
	 (typeof((vec)->items))memset(&(vec)->items[(vec)->count++], 0, vec__item_size(vec)))

#define vec__push(vec, ...)                                    \
	do {                                                   \
		typeof(*(vec)->items) vec__item = __VA_ARGS__; \
		vec__reserve(vec, (vec)->count + 1);           \
		(vec)->items[(vec)->count++] = vec__item;      \
	} while (0)

#define vec__last(vec) (&(vec)->items[(vec)->count - 1])

#define vec__sort(vec, compare)                                                          \
	do {                                                                             \
		if ((vec)->count > 1)                                                    \
			qsort((vec)->items, (vec)->count, vec__item_size(vec), compare); \
	} while (0)

#define vec__exit(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Declares @item, a pointer to each item in turn. */
#define vec__for_each(vec, item)                         \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#endif /* FAULTLINE_BASE_VEC_H */
