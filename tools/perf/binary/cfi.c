// SPDX-License-Identifier: GPL-2.0-only
#include "binary/internal.h"
#include "binary/jit/jit.h"

/* The dynamic linker's is the longest, and ppc64le's has traceback tables in it. */
static u64 longest_entry_code(const struct image *image)
{
	return image->header.e_machine == EM_PPC64 ? 256 : 96;
}

static Dwarf *open_debug_frame(struct image *image)
{
	/* Asked first, because libdw decompresses every section of a file that it opens. */
	if (!image || (!image__has(image, ".debug_frame") && !image__has(image, ".zdebug_frame")))
		return NULL;
	return image__open_dwarf(image);
}

Dwarf_Frame *binary__frame(struct binary *binary, u64 address)
{
	struct image *image = binary__image(binary);
	Dwarf_Frame *frame;

	if (!image)
		return NULL;
	if (binary__must_load(binary, PART_EH_FRAME))
		binary->eh_frame = dwarf_getcfi_elf(image->elf);
	if (!dwarf_cfi_addrframe(binary->eh_frame, address, &frame))
		return frame;
	if (binary__must_load(binary, PART_DEBUG_FRAME))
		binary->frame_dwarf =
			open_debug_frame(image) ?: open_debug_frame(binary__debug_image(binary));
	return dwarf_cfi_addrframe(dwarf_getcfi(binary->frame_dwarf), address, &frame) ? NULL :
											 frame;
}

Dwarf_Frame *binary__jit_frame(struct binary *binary, u64 place, u16 machine)
{
	return jit__frame(binary->jit, place, machine);
}

bool binary__has_jitdump(const struct binary *binary)
{
	return binary->jit && jit__has_dump(binary->jit);
}

bool binary__go_frame(struct binary *binary, u64 address, struct go_frame *frame)
{
	return binary__go_table(binary) && go_table__frame(binary->go_table, address, frame);
}

bool binary__is_entry_code(struct binary *binary, u64 offset)
{
	const struct image *image = binary__image(binary);
	Dwarf_Frame *frame __autofree = NULL;
	const struct symbol *symbol;
	u64 entry;

	if (!image || !image->header.e_entry ||
	    !image__offset(image, image->header.e_entry, &entry) ||
	    offset - entry >= longest_entry_code(image))
		return false;
	/* A label may lie within it, but no other function. */
	symbol = binary__symbol(binary, offset);
	if (symbol && symbol->start != entry && !symbol__entry(symbol)->sizeless)
		return false;
	frame = binary__frame(binary, image->header.e_entry);
	return !frame && image__is_program(image);
}

bool binary__is_stub(struct binary *binary, u64 offset)
{
	const struct symbol *symbol = binary__symbol(binary, offset);

	return symbol && symbol__entry(symbol)->is_stub;
}
