/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output buffer. Over a descriptor it writes itself out as it fills; in memory it grows.
 * A failed write is remembered and reported by out__flush(), so printing needs no checks.
 */
#ifndef FAULTLINE_BASE_OUT_H
#define FAULTLINE_BASE_OUT_H

#include <stdarg.h>
#include <string.h>

#include "base/error.h"

struct out;

struct out_watcher {
	/* The bytes are about to be written. It may give them another descriptor. */
	void (*before_write)(struct out_watcher *watcher, struct out *out);
};

struct out {
	char *bytes;
	size_t size, capacity;
	int fd; /* -1 in memory */
	int failure; /* errno of the first failed write */
	struct out_watcher *watcher; /* or NULL */
};

#define OUT_MEMORY ((struct out){ .fd = -1 })
#define OUT_FD(descriptor) ((struct out){ .fd = (descriptor) })

/* Frees the buffer. It neither flushes nor closes. */
void out__exit(struct out *out);
int out__flush(struct out *out, struct error *err);
void out__make_room(struct out *out, size_t size);

/* Adds @size bytes for the caller to fill. */
static inline char *out__extend(struct out *out, size_t size)
{
	if (unlikely(size >= out->capacity - out->size))
		out__make_room(out, size);
	out->size += size;
	return out->bytes + out->size - size;
}

static inline void out__bytes(struct out *out, const void *bytes, size_t size)
{
	if (size)
		memcpy(out__extend(out, size), bytes, size);
}

static inline void out__char(struct out *out, char c)
{
	*out__extend(out, 1) = c;
}

/* For our own strings. Those from outside go through out__text(). */
static inline void out__string(struct out *out, const char *text)
{
	out__bytes(out, text, strlen(text));
}

/* Adds nothing if @count is negative. */
static inline void out__repeat(struct out *out, char c, long count)
{
	if (count > 0)
		memset(out__extend(out, count), c, count);
}

__printf(2, 3) void out__format(struct out *out, const char *format, ...);
__printf(2, 0) void out__vformat(struct out *out, const char *format, va_list arguments);

/* Quick forms of "%*llu" and "%*llx", padded on the left with @pad. They give the width used. */
int out__decimal(struct out *out, u64 value, int width, char pad);
int out__hex(struct out *out, u64 value, int width, char pad);

/*
 * Text from outside: a comm, a path, a symbol. Control characters and bytes that are not UTF-8
 * become \xNN, so that they stay text. They give the number of characters written.
 */
size_t out__text(struct out *out, const char *text);
size_t out__text_bytes(struct out *out, const char *text, size_t length);

/* A format whose own line ends are kept, while its arguments are text from outside. */
__printf(2, 0) void out__vmessage(struct out *out, const char *format, va_list arguments);

/* The number of characters that out__text() would write. */
size_t out__text_width(const char *text);

/* The contents of a memory buffer as a string. The NUL is not counted in its size. */
char *out__terminate(struct out *out);

#endif /* FAULTLINE_BASE_OUT_H */
