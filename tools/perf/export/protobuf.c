// SPDX-License-Identifier: GPL-2.0-only
#include "export/protobuf.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"

#define WIRE_VARINT 0
#define WIRE_BYTES 2

/* For deflateInit2(). */
#define GZIP_WINDOW (16 + MAX_WBITS)
#define MEMORY_LEVEL 8

void protobuf__varint(struct out *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		out__char(out, (char)(value | 0x80));
	out__char(out, (char)value);
}

void protobuf__number(struct out *out, u32 field, u64 value)
{
	protobuf__varint(out, field << 3 | WIRE_VARINT);
	protobuf__varint(out, value);
}

static void put_bytes(struct out *out, u32 field, const char *bytes, size_t size)
{
	protobuf__varint(out, field << 3 | WIRE_BYTES);
	protobuf__varint(out, size);
	out__bytes(out, bytes, size);
}

void protobuf__string(struct out *out, u32 field, const char *text)
{
	put_bytes(out, field, text, strlen(text));
}

void protobuf__message(struct out *out, u32 field, struct out *message)
{
	put_bytes(out, field, message->bytes, message->size);
	message->size = 0;
}

void protobuf__compress(struct out *out, const struct out *message)
{
	z_stream stream = { .next_in = (const u8 *)message->bytes };
	u8 piece[16384];
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		size_t left = message->size - stream.total_in;

		stream.avail_in = min_u64(left, U32_MAX);
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		status = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
		out__bytes(out, piece, sizeof(piece) - stream.avail_out);
	} while (status == Z_OK);
	deflateEnd(&stream);
}
