/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bounded reader, for every byte that comes from outside. A read past the end gives zeroes or
 * NULL and sets @overrun for good, so a parser may read a whole structure and check once.
 */
#ifndef FAULTLINE_BASE_CURSOR_H
#define FAULTLINE_BASE_CURSOR_H

#include <byteswap.h>
#include <string.h>

#include "base/types.h"

struct cursor {
	const u8 *at;
	size_t left;
	bool swapped; /* integers have the other byte order */
	bool overrun;
};

static inline struct cursor cursor__over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .left = size };
}

static inline const void *cursor__fail(struct cursor *cursor)
{
	cursor->overrun = true;
	cursor->left = 0;
	return NULL;
}

/* Steps over @size bytes, and gives their address. */
static inline const void *cursor__take(struct cursor *cursor, u64 size)
{
	const u8 *bytes = cursor->at;

	if (unlikely(size > cursor->left))
		return cursor__fail(cursor);
	/* An empty cursor may be at NULL, to which not even 0 may be added. */
	cursor->at = size ? bytes + size : bytes;
	cursor->left -= size;
	return bytes;
}

static inline const void *cursor__take_array(struct cursor *cursor, u64 count, size_t item_size)
{
	u64 size;

	if (unlikely(__builtin_mul_overflow(count, (u64)item_size, &size)))
		return cursor__fail(cursor);
	return cursor__take(cursor, size);
}

static inline void cursor__copy(struct cursor *cursor, void *to, size_t size)
{
	const void *bytes = cursor__take(cursor, size);

	if (likely(bytes))
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

/* Steps over @size bytes, and gives a cursor for those alone. */
static inline struct cursor cursor__split(struct cursor *cursor, u64 size)
{
	const u8 *bytes = cursor__take(cursor, size);

	return (struct cursor){ bytes, bytes ? size : 0, cursor->swapped, cursor->overrun };
}

static inline u8 cursor__u8(struct cursor *cursor)
{
	u8 value;

	cursor__copy(cursor, &value, sizeof(value));
	return value;
}

static inline u16 cursor__u16(struct cursor *cursor)
{
	u16 value;

	cursor__copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_16(value) : value;
}

static inline u32 cursor__u32(struct cursor *cursor)
{
	u32 value;

	cursor__copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_32(value) : value;
}

static inline u64 cursor__u64(struct cursor *cursor)
{
	u64 value;

	cursor__copy(cursor, &value, sizeof(value));
	return cursor->swapped ? bswap_64(value) : value;
}

/* Steps over a string and its NUL. */
static inline const char *cursor__string(struct cursor *cursor)
{
	const u8 *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;

	return end ? cursor__take(cursor, end - cursor->at + 1) : cursor__fail(cursor);
}

#endif /* FAULTLINE_BASE_CURSOR_H */
