// SPDX-License-Identifier: GPL-2.0-only
#include "binary/go_table.h"

#define MAGIC_GO_1_16 0xfffffffa
#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

#define FUNCTION_TOP_FRAME 1
#define FUNCTION_WRITES_SP 2

/* The word of the runtime's description of the program that holds the start of its code. */
#define MODULE_TEXT_WORD 22

struct go_table {
	const struct image *image;
	u32 magic;
	u8 instruction_size, word_size;
	u64 count;
	u64 text; /* since Go 1.18, functions are given as offsets from here */
	struct cursor names, units, files, values, functions;
};

struct go_function {
	u64 start, end;
	const char *name;
	u32 stack_values, file_values, line_values; /* offsets in the values */
	u32 unit;
	u8 flags;
};

static u64 take_word(const struct go_table *table, struct cursor *cursor)
{
	return table->word_size == sizeof(u64) ? cursor__u64(cursor) : cursor__u32(cursor);
}

static struct cursor from(struct cursor cursor, u64 offset)
{
	cursor__take(&cursor, offset);
	return cursor;
}

/* In a position-independent program, a pointer may be only in its relocation. */
static u64 pointer_at(const struct go_table *table, struct cursor place)
{
	const struct image *image = table->image;
	struct cursor relocations = image__section_bytes(image, ".rela.dyn");
	u64 offset = place.at - image->bytes, value = take_word(table, &place), address;

	if (value || place.overrun || !image__address(image, offset, &address))
		return value;
	if (!relocations.left)
		relocations = image__section_bytes(image, ".rela");
	while (relocations.left) {
		u64 target = cursor__u64(&relocations);

		cursor__u64(&relocations); /* type */
		value = cursor__u64(&relocations);
		if (target == address)
			return value;
	}
	return 0;
}

static bool read_header(struct go_table *table, struct cursor whole)
{
	struct cursor *parts[] = { &table->names, &table->units, &table->files, &table->values,
				   &table->functions };
	struct cursor header = whole;

	table->magic = cursor__u32(&header);
	if ((table->magic != MAGIC_GO_1_16 && table->magic != MAGIC_GO_1_18 &&
	     table->magic != MAGIC_GO_1_20) ||
	    cursor__u16(&header))
		return false;
	table->instruction_size = cursor__u8(&header);
	table->word_size = cursor__u8(&header);
	if (table->word_size != sizeof(u32) && table->word_size != sizeof(u64))
		return false;
	table->count = take_word(table, &header);
	take_word(table, &header); /* the number of files */
	if (table->magic != MAGIC_GO_1_16) {
		/* Go 1.26 leaves the word in the header empty. */
		table->text =
			pointer_at(table, header) ?:
						    pointer_at(table,
							       from(image__section_bytes(table->image, ".go.module"),
								    (u64)MODULE_TEXT_WORD * table->word_size));
		take_word(table, &header);
		if (!table->text)
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = from(whole, take_word(table, &header));
	return !header.overrun && table->count &&
	       table->count < table->functions.left / sizeof(u64);
}

/* An external linker leaves the table of a position-independent program among other data. */
static bool search(struct go_table *table)
{
	struct cursor data = image__section_bytes(table->image, ".data.rel.ro");

	if (!image__has(table->image, ".go.buildinfo"))
		return false;
	for (; data.left; cursor__take(&data, sizeof(u64))) {
		if (read_header(table, data))
			return true;
	}
	return false;
}

struct go_table *go_table__new(const struct image *image)
{
	struct go_table table = { .image = image };

	if (read_header(&table, image__section_bytes(image, ".gopclntab")) ||
	    read_header(&table, image__section_bytes(image, ".data.rel.ro.gopclntab")) ||
	    search(&table))
		return xmemdup(&table, sizeof(table));
	return NULL;
}

static u64 take_entry(const struct go_table *table, struct cursor *cursor)
{
	return table->magic == MAGIC_GO_1_16 ? take_word(table, cursor) : cursor__u32(cursor);
}

/* The index has a start and an offset for each function, and then the end of the last. */
static struct cursor index_at(const struct go_table *table, u64 index)
{
	u64 entry_size = table->magic == MAGIC_GO_1_16 ? table->word_size : sizeof(u32);

	return from(table->functions, 2 * entry_size * index);
}

static bool read_function(const struct go_table *table, u64 index, struct go_function *function)
{
	struct cursor entry = index_at(table, index), fields, name;

	function->start = table->text + take_entry(table, &entry);
	fields = from(table->functions, take_entry(table, &entry));
	function->end = table->text + take_entry(table, &entry);
	take_entry(table, &fields); /* the start again */
	name = from(table->names, cursor__u32(&fields));
	function->name = cursor__string(&name);
	cursor__take(&fields, 2 * sizeof(u32)); /* its arguments and its deferred calls */
	function->stack_values = cursor__u32(&fields);
	function->file_values = cursor__u32(&fields);
	function->line_values = cursor__u32(&fields);
	cursor__u32(&fields); /* the number of its other tables */
	function->unit = cursor__u32(&fields);
	if (table->magic == MAGIC_GO_1_20)
		cursor__u32(&fields); /* its first line */
	cursor__u8(&fields); /* what kind of special function it is */
	function->flags = cursor__u8(&fields);
	return !entry.overrun && !fields.overrun && function->name &&
	       function->start < function->end;
}

static bool find_function(const struct go_table *table, u64 address, struct go_function *function)
{
	u64 low = 0, high = table->count;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;
		struct cursor entry = index_at(table, middle);

		if (table->text + take_entry(table, &entry) <= address)
			low = middle;
		else
			high = middle;
	}
	return read_function(table, low, function) && address >= function->start &&
	       address < function->end;
}

static u32 take_varint(struct cursor *cursor)
{
	u32 value = 0;

	for (u32 shift = 0, byte = 0x80; byte & 0x80 && shift < 32; shift += 7) {
		byte = cursor__u8(cursor);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* A list of values is pairs of a change and a length of code. Returns -1 if it has none there. */
static s32 value_at(const struct go_table *table, const struct go_function *function, u32 list,
		    u64 address)
{
	struct cursor pairs = from(table->values, list);
	u64 end = function->start;
	u32 value = -1;

	while (list && !pairs.overrun) {
		u32 change = take_varint(&pairs);

		if (!change && end != function->start)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (u64)take_varint(&pairs) * table->instruction_size;
		if (address < end)
			return value;
	}
	return -1;
}

void go_table__add_symbols(const struct go_table *table, struct symbols *symbols)
{
	struct go_function function;
	u64 offset;

	for (u64 i = 0; i < table->count; i++) {
		if (read_function(table, i, &function) &&
		    image__offset(table->image, function.start, &offset))
			symbols__add(symbols, offset, function.end - function.start, function.name,
				     STB_GLOBAL);
	}
}

bool go_table__line(const struct go_table *table, u64 address, struct source_line *line)
{
	struct go_function function;
	struct cursor slot, name;
	s32 file, number;

	if (!find_function(table, address, &function))
		return false;
	file = value_at(table, &function, function.file_values, address);
	number = value_at(table, &function, function.line_values, address);
	if (file < 0 || number < 0)
		return false;
	slot = from(table->units, ((u64)function.unit + file) * sizeof(u32));
	name = from(table->files, cursor__u32(&slot));
	*line = (struct source_line){ .file = cursor__string(&name), .line = number };
	return !slot.overrun && line->file;
}

bool go_table__frame(const struct go_table *table, u64 address, struct go_frame *frame)
{
	struct go_function function;
	s32 size;

	if (!find_function(table, address, &function))
		return false;
	size = value_at(table, &function, function.stack_values, address);
	*frame = (struct go_frame){ size, function.flags & FUNCTION_TOP_FRAME };
	return frame->is_outermost || (size >= 0 && !(function.flags & FUNCTION_WRITES_SP));
}
