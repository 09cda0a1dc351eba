// SPDX-License-Identifier: GPL-2.0-only
/* Reads the jit-PID.dump format: a header, then records that each have a type, a size and a time. */
#include "binary/jit/code.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define SMALLEST_LINE 17
/* V8 marks its files so, and shifts its lines by the ELF header that `perf inject` would add. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_SHIFT 64
#define FLAG_ARCH_TIMESTAMP 1

enum {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO,
	CODE_CLOSE,
	CODE_UNWINDING_INFO
};

static bool read_header(struct jitdump *dump, struct cursor *bytes)
{
	u32 magic, size;

	if (bytes->left < HEADER_SIZE)
		return false;
	magic = cursor__u32(bytes);
	bytes->swapped = dump->swapped = magic == bswap_32(MAGIC);
	cursor__u32(bytes); /* version */
	size = cursor__u32(bytes);
	cursor__u32(bytes); /* machine */
	dump->line_shift = cursor__u32(bytes) == V8_PADDING ? V8_LINE_SHIFT : 0;
	cursor__take(bytes, 12); /* pid, time */
	dump->counts_cycles = cursor__u64(bytes) & FLAG_ARCH_TIMESTAMP;
	dump->damaged = (magic != MAGIC && !dump->swapped) || size < HEADER_SIZE;
	dump->started = !dump->damaged && cursor__take(bytes, size - HEADER_SIZE);
	return dump->started;
}

static void read_load(struct jitdump *dump, struct jit_codes *codes, struct cursor *body, u64 time)
{
	struct jit_code *code;
	u64 address, size;
	const char *name;

	cursor__take(body, 16); /* pid, tid, mapping */
	address = cursor__u64(body);
	size = cursor__u64(body);
	cursor__u64(body); /* index */
	name = cursor__string(body);
	code = name ? jit_codes__add(codes, address, size, time, name) : NULL;
	if (code && address == dump->lines_address) {
		code->lines = dump->lines;
		code->line_count = dump->line_count;
		dump->line_count = 0;
	}
	if (code && dump->frames_wait)
		code->frames = dump->frames;
	dump->frames_wait = false;
}

/* The record holds an .eh_frame and then its lookup table, which is of no use to us. */
static void read_frames(struct jitdump *dump, struct jit_codes *codes, struct cursor *body)
{
	u64 whole_size = cursor__u64(body), size = excess(whole_size, cursor__u64(body));
	const void *bytes;

	cursor__u64(body); /* how much of it the process has mapped */
	bytes = cursor__take(body, size);
	dump->frames_wait = bytes && size && !dump->swapped;
	if (!dump->frames_wait || (dump->frames && dump->frames->size == size &&
				   !memcmp(dump->frames->bytes, bytes, size)))
		return;
	dump->frames = arena__alloc(&codes->arena, sizeof(*dump->frames) + size);
	dump->frames->size = size;
	memcpy(dump->frames->bytes, bytes, size);
}

static void read_move(struct jit_codes *codes, struct cursor *body, u64 time)
{
	u64 address, size;
	long index;

	cursor__take(body, 16); /* pid, tid, mapping */
	index = jit_codes__find(codes, cursor__u64(body), time, NULL);
	address = cursor__u64(body);
	size = cursor__u64(body);
	if (index >= 0)
		jit_codes__move(codes, codes->all.items[index], address, size, time);
}

static void read_lines(struct jitdump *dump, struct jit_codes *codes, struct cursor *body)
{
	u64 address = cursor__u64(body), count = cursor__u64(body);
	struct jit_line *lines;
	const char *file = NULL;

	if (!count || count > body->left / SMALLEST_LINE)
		return;
	lines = arena__alloc(&codes->arena, count * sizeof(*lines));
	for (size_t i = 0; i < count; i++) {
		const char *name;

		lines[i].offset = cursor__u64(body) - address - dump->line_shift;
		lines[i].line = cursor__u32(body);
		cursor__u32(body); /* column */
		name = cursor__string(body);
		/* 0xff stands for the name before it. */
		if (name && strcmp(name, "\xff") != 0)
			file = names__intern(&codes->files, name);
		lines[i].file = file;
	}
	dump->lines_address = address;
	dump->lines = lines;
	/* Some versions of V8 write stray bytes for names, and then the entries do not add up. */
	dump->line_count = body->overrun || body->left >= sizeof(u64) ? 0 : count;
}

size_t jitdump__parse(struct jitdump *dump, struct jit_codes *codes, struct cursor bytes)
{
	size_t total = bytes.left;

	if (dump->damaged || (!dump->started && !read_header(dump, &bytes)))
		return 0;
	bytes.swapped = dump->swapped;
	while (bytes.left >= RECORD_HEADER_SIZE) {
		struct cursor next = bytes, body;
		u32 type = cursor__u32(&next), size = cursor__u32(&next);
		u64 time = cursor__u64(&next);

		dump->damaged = size < RECORD_HEADER_SIZE;
		if (dump->damaged || size > bytes.left)
			break;
		body = cursor__split(&next, size - RECORD_HEADER_SIZE);
		if (type == CODE_LOAD)
			read_load(dump, codes, &body, time);
		else if (type == CODE_MOVE)
			read_move(codes, &body, time);
		else if (type == CODE_DEBUG_INFO)
			read_lines(dump, codes, &body);
		else if (type == CODE_UNWINDING_INFO)
			read_frames(dump, codes, &body);
		bytes = next;
	}
	return total - bytes.left;
}
