// SPDX-License-Identifier: GPL-2.0-only
#include "binary/go_table.h"
#include "binary/internal.h"
#include "binary/jit/jit.h"

void binary__delete(struct binary *binary)
{
	jit__delete(binary->jit);
	free(binary->go_table);
	debug_info__delete(binary->debug_info);
	dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->frame_dwarf);
	symbols__exit(&binary->symbols);
	symbols__exit(&binary->variables);
	image__delete(binary->mini_debug);
	image__delete(binary->debug);
	image__delete(binary->image);
	names__exit(&binary->names);
	free(binary);
}

const char *binary__path(const struct binary *binary)
{
	return binary->path;
}

const char *binary__name(const struct binary *binary)
{
	return binary->name;
}

static bool is_kernel(const struct binary *binary)
{
	return binary->kind == MAPPED_KERNEL || binary->kind == MAPPED_MODULE;
}

const struct mmap_record *binary__mapping(const struct binary *binary)
{
	return &binary->mmap;
}

bool binary__is_absolute(const struct binary *binary)
{
	return is_kernel(binary) || binary->jit;
}

bool binary__is_program(struct binary *binary)
{
	return binary__image(binary) && image__is_program(binary->image);
}

bool binary__is_jit(const struct binary *binary)
{
	return binary->jit;
}

u64 binary__jit_offset(struct binary *binary, u64 address, u64 time)
{
	return binary->jit ? jit__place(binary->jit, address, time) : address;
}

const struct go_table *binary__go_table(struct binary *binary)
{
	if (binary__must_load(binary, PART_GO_TABLE) && binary->kind == MAPPED_FILE &&
	    binary__image(binary))
		binary->go_table = go_table__new(binary->image);
	return binary->go_table;
}

static bool has_symtab(const struct image *image)
{
	return image && image__has(image, ".symtab");
}

/* @loaded is as for symbols__add_elf(). */
static void add_all_tables(struct binary *binary, struct symbols *symbols,
			   const struct image *loaded)
{
	const struct image *more = NULL;

	if (!has_symtab(binary->image)) {
		more = binary__debug_image(binary);
		if (!has_symtab(more))
			more = binary->mini_debug =
				binary->mini_debug ?: image__mini_debug(binary->image);
	}
	if (more)
		symbols__add_elf(symbols, more, loaded);
	else if (loaded && !has_symtab(binary->image) && binary__go_table(binary))
		go_table__add_symbols(binary->go_table, symbols);
	symbols__add_elf(symbols, binary->image, loaded);
	symbols__finish(symbols);
}

static void load_file_symbols(struct binary *binary)
{
	add_all_tables(binary, &binary->symbols, binary->image);
	if (binary->kind == MAPPED_VDSO)
		symbols__follow_jumps(&binary->symbols, binary->image);
	else
		symbols__add_stubs(&binary->symbols, binary->image);
}

static void load_symbols(struct binary *binary)
{
	if (!binary__must_load(binary, PART_SYMBOLS))
		return;
	if (is_kernel(binary))
		kernel__load_symbols(binary);
	else if (binary__image(binary) && binary__is_intact(binary))
		load_file_symbols(binary);
	symbols__finish(&binary->symbols);
}

const struct symbol *binary__symbol(struct binary *binary, u64 offset)
{
	struct symbol_entry *entry;

	load_symbols(binary);
	if (binary->jit)
		return jit__symbol(binary->jit, offset);
	entry = symbols__find(&binary->symbols, offset);
	return entry ? &entry->symbol : NULL;
}

bool binary__was_asked_for_names(const struct binary *binary)
{
	return binary->tried & PART_SYMBOLS;
}

const struct symbol *binary__data_symbol(struct binary *binary, u64 address)
{
	struct symbol_entry *entry;

	if (binary__must_load(binary, PART_VARIABLES) && binary__image(binary))
		add_all_tables(binary, &binary->variables, NULL);
	entry = symbols__find(&binary->variables, address);
	return entry ? &entry->symbol : NULL;
}

const char *binary__symbol_name(struct binary *binary, const struct symbol *symbol)
{
	struct symbol_entry *entry = symbol__entry(symbol);

	if (!entry->name)
		entry->name = binary__plain_name(binary, symbol->raw_name);
	return entry->name;
}

u64 binary__link_address(struct binary *binary, u64 offset)
{
	struct image *image;
	u64 address;

	if (binary->jit)
		return jit__address(binary->jit, offset);
	image = binary__image(binary);
	if (is_kernel(binary))
		return offset - binary->shift;
	return image && image__address(image, offset, &address) ? address : offset;
}

size_t binary__lines(struct binary *binary, u64 offset, struct source_line *lines, size_t room)
{
	size_t count = 0;

	if (!room)
		return 0;
	if (binary->jit)
		count = jit__line(binary->jit, offset, lines);
	else if (binary__must_load(binary, PART_DWARF))
		binary->debug_info = debug_info__new(binary);
	if (binary->debug_info)
		count = debug_info__lines(binary->debug_info, binary__link_address(binary, offset),
					  lines, room);
	else if (!binary->jit && binary__go_table(binary))
		count = go_table__line(binary->go_table, binary__link_address(binary, offset),
				       lines);

	/* The DWARF may have lines, and no good name to go with them. */
	if (count && !lines[count - 1].function && !lines[count - 1].inlined) {
		const struct symbol *symbol = binary__symbol(binary, offset);

		lines[count - 1].function = symbol ? binary__symbol_name(binary, symbol) : NULL;
	}
	return count;
}
