// SPDX-License-Identifier: GPL-2.0-only
#include "binary/internal.h"

static Dwarf *open_debug_frame(const struct image *image)
{
	GElf_Shdr header;

	/* Asked first, because libdw decompresses every section of a file that it opens. */
	if (!image || (!image__section(image, ".debug_frame", &header) &&
		       !image__section(image, ".zdebug_frame", &header)))
		return NULL;
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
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

bool binary__is_stub(struct binary *binary, u64 offset)
{
	const struct symbol *symbol = binary__symbol(binary, offset);

	return symbol && container_of(symbol, struct symbol_entry, symbol)->is_stub;
}
