// SPDX-License-Identifier: GPL-2.0-only
#include "binary/jit/frames.h"

#include <endian.h>

/* The made-up address of the rules. The code comes before them. */
#define FRAMES_ADDRESS (1ULL << 32)
#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

struct jit_table {
	struct image *image;
	Dwarf_CFI *cfi;
};

struct tiny_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[32];
	u8 frames[];
};

void jit_tables__init(struct jit_tables *tables)
{
	table__init(&tables->by_frames, sizeof(u64), sizeof(struct jit_table));
}

void jit_tables__exit(struct jit_tables *tables)
{
	struct jit_table *table;

	table__for_each(&tables->by_frames, table) {
		dwarf_cfi_end(table->cfi);
		image__delete(table->image);
	}
	table__exit(&tables->by_frames);
}

static struct image *wrap(const struct jit_frames *frames, u16 machine)
{
	size_t size = sizeof(struct tiny_elf) + frames->size;
	struct tiny_elf *elf = xcalloc(1, size);

	elf->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct tiny_elf, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(elf->sections),
		.e_shstrndx = 2,
	};
	elf->sections[1] = (Elf64_Shdr){ .sh_name = 1,
					 .sh_type = SHT_PROGBITS,
					 .sh_addr = FRAMES_ADDRESS,
					 .sh_offset = offsetof(struct tiny_elf, frames),
					 .sh_size = frames->size };
	elf->sections[2] = (Elf64_Shdr){ .sh_name = sizeof("\0.eh_frame"),
					 .sh_type = SHT_STRTAB,
					 .sh_offset = offsetof(struct tiny_elf, names),
					 .sh_size = sizeof(SECTION_NAMES) };
	memcpy(elf->names, SECTION_NAMES, sizeof(SECTION_NAMES));
	memcpy(elf->frames, frames->bytes, frames->size);
	return image__adopt(elf, size);
}

/*
 * The rules give the code's address relative to themselves, as if they followed it at the next
 * multiple of 8 bytes. Some writers get that distance wrong, so rules that span exactly the code
 * are taken to start where it does.
 */
static u64 code_address(const struct jit_code *code)
{
	struct cursor bytes = cursor__over(code->frames->bytes, code->frames->size);
	u64 size = code->entry.symbol.size, start;

	cursor__take(&bytes, cursor__u32(&bytes)); /* the CIE */
	cursor__take(&bytes, 2 * sizeof(u32)); /* the FDE's size, and the way to its CIE */
	start = FRAMES_ADDRESS + code->frames->size - bytes.left;
	start += (s32)cursor__u32(&bytes);
	return cursor__u32(&bytes) == size ? start : FRAMES_ADDRESS - align_up(size, sizeof(u64));
}

Dwarf_Frame *jit_tables__frame(struct jit_tables *tables, const struct jit_code *code, u64 offset,
			       u16 machine)
{
	bool is_new;
	struct jit_table *table =
		table__get(&tables->by_frames, &(u64){ (size_t)code->frames }, &is_new);
	Dwarf_Frame *frame;

	if (is_new) {
		table->image = wrap(code->frames, machine);
		table->cfi = table->image ? dwarf_getcfi_elf(table->image->elf) : NULL;
	}
	return dwarf_cfi_addrframe(table->cfi, code_address(code) + offset, &frame) ? NULL : frame;
}
