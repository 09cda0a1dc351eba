// SPDX-License-Identifier: GPL-2.0-only
/* Reads .symtab and .dynsym. */
#include "base/text.h"
#include "binary/symbols.h"

struct reading {
	struct symbols *symbols;
	const struct image *file;
	const struct image *loaded; /* NULL to place symbols at their addresses plus @shift */
	u64 shift;
	bool variables; /* instead of code */
	size_t only_section; /* 0 for all */
};

static bool is_code(const GElf_Sym *symbol, const GElf_Shdr *section, const char *name)
{
	u8 visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!(section->sh_flags & SHF_EXECINSTR))
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return true;
	case STT_OBJECT:
		return symbol->st_size;
	case STT_NOTYPE:
		/* Arm marks the starts of code and of data with $x, $d and the like. */
		return *name != '$' && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
	default:
		return false;
	}
}

static bool is_variable(const GElf_Sym *symbol, const GElf_Shdr *section)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size &&
	       section->sh_flags & SHF_ALLOC;
}

/* ppc64 has its stubs among the code, under names that the linker makes up. */
static void rename_ppc64_stub(struct symbols *symbols, struct symbol_entry *entry)
{
	const char *name = entry->symbol.raw_name, *mark = strstr(name, ".plt_call.");
	const char *target = mark ? mark + strlen(".plt_call.") : text__after(name, "__plt_");
	char *renamed __autofree = NULL;

	if (!target)
		return;
	renamed = xasprintf("%.*s@plt", (int)strcspn(target, "@"), target);
	entry->symbol.raw_name = arena__string(&symbols->names, renamed, strlen(renamed));
	entry->is_stub = true;
}

static void add_symbol(const struct reading *reading, const GElf_Sym *symbol,
		       const GElf_Shdr *section, const char *name)
{
	u16 machine = reading->file->header.e_machine;
	u64 address = symbol->st_value, start, within;
	struct symbol_entry *entry;

	if (machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		address &= ~1ULL; /* it marks Thumb code */
	start = address + reading->shift;
	within = address - section->sh_addr;
	if (within >= section->sh_size ||
	    (reading->loaded && !image__offset(reading->loaded, address, &start)))
		return;
	entry = symbols__add(reading->symbols, start, symbol->st_size ?: section->sh_size - within,
			     name, GELF_ST_BIND(symbol->st_info));
	entry->sizeless = !symbol->st_size;
	if (machine == EM_PPC64)
		rename_ppc64_stub(reading->symbols, entry);
}

static void add_table(const struct reading *reading, const char *name)
{
	Elf *elf = reading->file->elf;
	GElf_Shdr header, section = {};
	Elf_Scn *table = image__section(reading->file, name, &header);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	size_t current = SHN_UNDEF;
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *text;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE ||
		    (reading->only_section && symbol.st_shndx != reading->only_section))
			continue;
		if (symbol.st_shndx != current &&
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
			continue;
		current = symbol.st_shndx;
		text = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (text && *text &&
		    (reading->variables ? is_variable(&symbol, &section) :
					  is_code(&symbol, &section, text)))
			add_symbol(reading, &symbol, &section, text);
	}
}

/* The file from the address in a dynamic entry up to that of the next table. */
static struct cursor dynamic_table(const struct image *image, u64 wanted)
{
	u64 address = 0, next = U64_MAX, offset;
	struct cursor entries, rest;

	for (entries = image__dynamic(image); entries.left && !address;) {
		u64 tag = cursor__u64(&entries), value = cursor__u64(&entries);

		address = tag == wanted ? value : 0;
	}
	for (entries = image__dynamic(image); entries.left;) {
		u64 tag = cursor__u64(&entries), value = cursor__u64(&entries);

		if (value > address &&
		    (tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_VERSYM))
			next = min_u64(next, value);
	}
	if (!address || !image__offset(image, address, &offset))
		return (struct cursor){};
	rest = image__at(image, offset);
	return cursor__split(&rest, min_u64(next - address, rest.left));
}

/* The exported functions of a 64-bit file that has no section headers. */
static void add_exports(struct symbols *symbols, const struct image *image)
{
	struct cursor table = dynamic_table(image, DT_SYMTAB),
		      strings = dynamic_table(image, DT_STRTAB);

	while (table.left >= sizeof(Elf64_Sym)) {
		struct cursor rest = strings;
		const char *name =
			cursor__take(&rest, cursor__u32(&table)) ? cursor__string(&rest) : NULL;
		u8 info = cursor__u8(&table), type = GELF_ST_TYPE(info);
		u64 address, size, start;

		cursor__take(&table, 3); /* visibility, section */
		address = cursor__u64(&table);
		size = cursor__u64(&table);
		if (name && size && (type == STT_FUNC || type == STT_GNU_IFUNC) &&
		    image__offset(image, address, &start))
			symbols__add(symbols, start, size, name, GELF_ST_BIND(info));
	}
}

void symbols__add_elf(struct symbols *symbols, const struct image *file, const struct image *loaded)
{
	struct reading reading = {
		.symbols = symbols, .file = file, .loaded = loaded, .variables = !loaded
	};

	add_table(&reading, ".symtab");
	add_table(&reading, ".dynsym");
	if (loaded && file == loaded && !file->header.e_shnum &&
	    file->header.e_ident[EI_CLASS] == ELFCLASS64)
		add_exports(symbols, file);
}

void symbols__add_kernel_elf(struct symbols *symbols, const struct image *file, u64 shift)
{
	struct reading reading = { .symbols = symbols, .file = file, .shift = shift };
	GElf_Shdr header;

	if (file->header.e_type == ET_REL) {
		reading.only_section = elf_ndxscn(image__section(file, ".text", &header));
		if (!reading.only_section)
			return;
	}
	add_table(&reading, ".symtab");
}
