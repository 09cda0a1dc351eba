// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the code that only jumps, and that which only jumps lead to. Linkers lay PLT stubs out in
 * many ways, so each is decoded to find its GOT slot, and takes the name in that slot's relocation.
 */
#include "binary/symbols.h"

#define X86_ENDBR64 0xfa1e0ff3
#define X86_BND 0xf2
#define X86_PUSH 0x68
#define X86_JUMP 0xe9
#define X86_SHORT_JUMP 0xeb
#define ARM64_BTI_C 0xd503245f
#define FDE_SIZE_OFFSET 12

struct stubs {
	struct symbols *symbols;
	const struct image *image;
	struct table by_slot; /* the address of a GOT slot -> the name of its target */
	VEC(u64) lazy_slots; /* in the order of .rela.plt */
};

static const char *target_name(const struct stubs *stubs, const GElf_Rela *relocation,
			       Elf_Data *table, size_t strings)
{
	const struct symbol_entry *resolver;
	GElf_Sym symbol;
	u64 offset;

	if (GELF_R_SYM(relocation->r_info))
		return gelf_getsym(table, GELF_R_SYM(relocation->r_info), &symbol) ?
			       elf_strptr(stubs->image->elf, strings, symbol.st_name) :
			       NULL;
	/* An indirect function of the same file is known by its resolver. */
	if (!image__offset(stubs->image, relocation->r_addend, &offset))
		return NULL;
	resolver = symbols__find(stubs->symbols, offset);
	return resolver && resolver->symbol.start == offset ? resolver->symbol.raw_name : NULL;
}

static void read_relocations(struct stubs *stubs, const char *name, bool lazy)
{
	GElf_Shdr header, table_header = {};
	Elf_Scn *section = image__section(stubs->image, name, &header), *table;
	Elf_Data *relocations, *symbols;
	GElf_Rela relocation;

	if (!section)
		return;
	table = elf_getscn(stubs->image->elf, header.sh_link);
	gelf_getshdr(table, &table_header);
	symbols = elf_getdata(table, NULL);
	relocations = elf_getdata(section, NULL);
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		u64 slot = relocation.r_offset, type = GELF_R_TYPE(relocation.r_info);

		if (lazy)
			vec__push(&stubs->lazy_slots, slot);
		else if (type != R_X86_64_GLOB_DAT && type != R_X86_64_IRELATIVE)
			continue;
		*(const char **)table__get(&stubs->by_slot, &slot, NULL) =
			target_name(stubs, &relocation, symbols, table_header.sh_link);
	}
}

static void skip_u32(struct cursor *code, u32 instruction)
{
	struct cursor after = *code;

	if (cursor__u32(&after) == instruction)
		*code = after;
}

/* Each decoder gives the slot of the stub at @address, or 0. */
static u64 x86_64_slot(const struct stubs *stubs, struct cursor code, u64 address)
{
	const u8 *start = code.at;
	u32 operand;
	u8 opcode;

	skip_u32(&code, X86_ENDBR64);
	opcode = cursor__u8(&code);
	if (opcode == X86_BND)
		opcode = cursor__u8(&code);
	/* The half of a stub that stays in .plt when there is a .plt.sec. */
	if (opcode == X86_PUSH) {
		operand = cursor__u32(&code);
		return operand < stubs->lazy_slots.count ? stubs->lazy_slots.items[operand] : 0;
	}
	if (opcode != 0xff || cursor__u8(&code) != 0x25) /* jmp *operand(%rip) */
		return 0;
	operand = cursor__u32(&code);
	return address + (code.at - start) + (s32)operand;
}

static u64 arm64_slot(struct cursor code, u64 address)
{
	const u8 *start = code.at;
	u32 adrp, ldr;
	s64 pages;

	skip_u32(&code, ARM64_BTI_C);
	address += code.at - start;
	adrp = cursor__u32(&code);
	ldr = cursor__u32(&code);
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (s32)(((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) << 11) >> 11;
	return (address & ~0xfffULL) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
}

static void add_stub(struct stubs *stubs, u64 offset, u64 size, const char *target)
{
	char *name __autofree = xasprintf("%.*s@plt", (int)strcspn(target, "@"), target);

	symbols__add(stubs->symbols, offset, size,
		     arena__string(&stubs->symbols->names, name, strlen(name)), STB_GLOBAL)
		->is_stub = true;
}

static void read_section(struct stubs *stubs, const char *name)
{
	struct cursor code = image__section_bytes(stubs->image, name);
	bool x86 = stubs->image->header.e_machine == EM_X86_64;
	u64 step = x86 ? 8 : 4, start = 0, start_slot = 0, at;
	const char *target = NULL;
	GElf_Shdr header;

	if (!code.left || !image__section(stubs->image, name, &header))
		return;
	if (x86 && header.sh_entsize == 16)
		step = 16;
	/* A stub ends where the next begins. */
	for (at = 0; code.left; at += step, cursor__take(&code, step)) {
		u64 slot = x86 ? x86_64_slot(stubs, code, header.sh_addr + at) :
				 arm64_slot(code, header.sh_addr + at);
		const char **next = table__find(&stubs->by_slot, &slot);

		if (!next || slot == start_slot)
			continue;
		if (target)
			add_stub(stubs, header.sh_offset + start, at - start, target);
		start = at;
		start_slot = slot;
		target = *next;
	}
	if (target)
		add_stub(stubs, header.sh_offset + start, header.sh_size - start, target);
}

void symbols__add_stubs(struct symbols *symbols, const struct image *image)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct stubs stubs = { .symbols = symbols, .image = image };

	if (image->header.e_machine != EM_X86_64 && image->header.e_machine != EM_AARCH64)
		return;
	table__init(&stubs.by_slot, sizeof(u64), sizeof(const char *));
	read_relocations(&stubs, ".rela.plt", true);
	if (image->header.e_machine == EM_X86_64)
		read_relocations(&stubs, ".rela.dyn", false);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		read_section(&stubs, sections[i]);
	table__exit(&stubs.by_slot);
	vec__exit(&stubs.lazy_slots);
}

/* By the call-frame information. 0 unless a function starts at @offset. */
static u64 function_size(const struct image *image, u64 offset)
{
	struct frame_table table;
	u64 address;

	if (!image__address(image, offset, &address) || !image__frame_table(image, &table))
		return 0;
	while (table.pairs.left) {
		u64 start = table.base + (s32)cursor__u32(&table.pairs);
		u64 description = table.base + (s32)cursor__u32(&table.pairs);

		if (start == address && image__offset(image, description, &offset)) {
			struct cursor size = image__at(image, offset + FDE_SIZE_OFFSET);

			return cursor__u32(&size);
		}
	}
	return 0;
}

/* Where a function leads if it is one jump; otherwise 0. */
static u64 jump_target(const struct image *image, const struct symbol *symbol)
{
	struct cursor rest = image__at(image, symbol->start);
	struct cursor code = cursor__split(&rest, symbol->size);
	s64 distance;
	u8 opcode;

	skip_u32(&code, X86_ENDBR64);
	opcode = cursor__u8(&code);
	distance = opcode == X86_JUMP ? (s32)cursor__u32(&code) : (s8)cursor__u8(&code);
	if ((opcode != X86_JUMP && opcode != X86_SHORT_JUMP) || code.left || code.overrun)
		return 0;
	return symbol->start + symbol->size + distance;
}

/* The vdso names only its entry points, which on many kernels jump to a static function. */
void symbols__follow_jumps(struct symbols *symbols, const struct image *image)
{
	VEC(struct symbol) targets = {};

	if (image->header.e_machine != EM_X86_64)
		return;
	vec__for_each(&symbols->entries, entry) {
		u64 target = jump_target(image, &entry->symbol),
		    size = function_size(image, target);

		if (size && !symbols__find(symbols, target))
			vec__push(&targets,
				  (struct symbol){ target, size, entry->symbol.raw_name });
	}
	vec__for_each(&targets, target)
		symbols__add(symbols, target->start, target->size, target->raw_name, STB_GLOBAL);
	vec__exit(&targets);
}
