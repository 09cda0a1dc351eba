// SPDX-License-Identifier: GPL-2.0-only
#include "base/out.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"

#define DESCRIPTOR_BUFFER (64 * 1024UL)
#define MEMORY_BUFFER 128UL
#define ESCAPE_WIDTH 4

void out__exit(struct out *out)
{
	free(out->bytes);
	*out = OUT_FD(out->fd);
}

static void write_out(struct out *out)
{
	if (out->fd < 0)
		return;
	if (out->watcher && out->size)
		out->watcher->before_write(out->watcher, out);
	if (!out->failure && file__write_all(out->fd, out->bytes, out->size))
		out->failure = errno;
	out->size = 0;
}

int out__flush(struct out *out, struct error *err)
{
	write_out(out);
	return out->failure ? error__system(err, out->failure, "cannot write the output") : 0;
}

/* Leaves one byte more than asked for, where a NUL fits. */
void out__make_room(struct out *out, size_t size)
{
	write_out(out);
	if (size < out->capacity - out->size)
		return;
	out->capacity = max_u64(max_u64(out->size + size + 1, 2 * out->capacity),
				out->fd < 0 ? MEMORY_BUFFER : DESCRIPTOR_BUFFER);
	out->bytes = xreallocarray(out->bytes, out->capacity, 1);
}

char *out__terminate(struct out *out)
{
	*out__extend(out, 0) = '\0';
	return out->bytes;
}

void out__vformat(struct out *out, const char *format, va_list arguments)
{
	char *end = out__extend(out, 0);
	size_t room = out->capacity - out->size;
	va_list again;
	int length;

	va_copy(again, arguments);
	length = vsnprintf(end, room, format, arguments);
	if (length >= 0 && (size_t)length < room)
		out->size += length;
	else if (length >= 0)
		vsnprintf(out__extend(out, length), length + 1, format, again);
	va_end(again);
}

void out__format(struct out *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	out__vformat(out, format, arguments);
	va_end(arguments);
}

static inline int put_number(struct out *out, u64 value, unsigned int base, int width, char pad)
{
	char digits[20];
	int length = 0;

	do {
		digits[sizeof(digits) - ++length] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	out__repeat(out, pad, width - length);
	out__bytes(out, digits + sizeof(digits) - length, length);
	return width > length ? width : length;
}

int out__decimal(struct out *out, u64 value, int width, char pad)
{
	return put_number(out, value, 10, width, pad);
}

int out__hex(struct out *out, u64 value, int width, char pad)
{
	return put_number(out, value, 16, width, pad);
}

/* The length of the UTF-8 character at @bytes; 0 if it is malformed or a control character. */
static size_t printable_length(const u8 *bytes, size_t left)
{
	static const u32 lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	u32 code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0x80)
		return bytes[0] >= ' ' && bytes[0] != 0x7f;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

size_t out__text_bytes(struct out *out, const char *text, size_t length)
{
	const u8 *bytes = (const u8 *)text;
	size_t width = 0, written = 0;

	for (size_t at = 0; at < length;) {
		size_t step = printable_length(bytes + at, length - at);

		if (likely(step)) {
			at += step;
			width++;
			continue;
		}
		out__bytes(out, bytes + written, at - written);
		out__format(out, "\\x%02x", bytes[at]);
		written = ++at;
		width += ESCAPE_WIDTH;
	}
	out__bytes(out, bytes + written, length - written);
	return width;
}

size_t out__text(struct out *out, const char *text)
{
	return out__text_bytes(out, text, strlen(text));
}

/* Each longer start of the format gives the text of one more line. */
void out__vmessage(struct out *out, const char *format, va_list arguments)
{
	struct out so_far __cleanup(out__exit) = OUT_MEMORY;
	size_t done = 0;

	for (const char *end = strchrnul(format, '\n');; end = strchrnul(end + 1, '\n')) {
		char *start __autofree = xstrndup(format, end - format);
		va_list again;

		so_far.size = 0;
		va_copy(again, arguments);
		out__vformat(&so_far, start, again);
		va_end(again);
		if (so_far.size > done)
			out__text_bytes(out, so_far.bytes + done, so_far.size - done);
		if (!*end)
			return;
		out__char(out, '\n');
		done = so_far.size + 1;
	}
}

size_t out__text_width(const char *text)
{
	size_t width = 0;

	for (size_t left = strlen(text); left;) {
		size_t step = printable_length((const u8 *)text, left);

		width += step ? 1 : ESCAPE_WIDTH;
		text += step ?: 1;
		left -= step ?: 1;
	}
	return width;
}
