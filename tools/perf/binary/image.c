// SPDX-License-Identifier: GPL-2.0-only
#include "binary/image.h"

#include <dwarf.h>
#include <endian.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/file.h"
#include "base/limits.h"

#define LARGEST_MINI_DEBUG (256UL << 20)
#define COMPRESSED_BY_ZSTD 2

bool build_id__from_notes(struct build_id *id, struct cursor notes, u64 alignment)
{
	while (notes.left) {
		u64 name_size = cursor__u32(&notes), size = cursor__u32(&notes);
		u32 type = cursor__u32(&notes);
		const char *name =
			cursor__take(&notes, align_up(sizeof(GElf_Nhdr) + name_size, alignment) -
						     sizeof(GElf_Nhdr));
		const u8 *bytes = cursor__take(&notes, size);

		if (name && bytes && size && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			*id = (struct build_id){ .size = min_u64(size, BUILD_ID_MAX) };
			memcpy(id->bytes, bytes, id->size);
			return true;
		}
		cursor__take(&notes, align_up(size, alignment) - size);
	}
	return false;
}

struct cursor image__at(const struct image *image, u64 offset)
{
	struct cursor cursor = cursor__over(image->bytes, image->size);

	cursor.swapped =
		(image->header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	cursor__take(&cursor, offset);
	return cursor;
}

static void read_notes(struct image *image, u64 offset, u64 size, u64 alignment)
{
	struct cursor rest = image__at(image, offset);

	if (!image->id.size)
		build_id__from_notes(&image->id, cursor__split(&rest, size),
				     alignment == 8 ? 8 : 4);
}

static void read_headers(struct image *image)
{
	Elf_Scn *section = NULL;
	GElf_Phdr program;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(image->elf, i, &program); i++) {
		if (program.p_type == PT_LOAD)
			vec__push(&image->segments,
				  (struct segment){ program.p_vaddr, program.p_offset,
						    program.p_filesz });
		else if (program.p_type == PT_NOTE)
			read_notes(image, program.p_offset, program.p_filesz, program.p_align);
	}
	/* A module has no program headers, and those of a debug file may point at nothing. */
	while (!image->id.size && (section = elf_nextscn(image->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_notes(image, header.sh_offset, header.sh_size, header.sh_addralign);
	}
}

static struct image *image__new(void *bytes, size_t size, bool mapped)
{
	struct image *image = xcalloc(1, sizeof(*image));

	*image = (struct image){ .bytes = bytes, .size = size, .mapped = mapped };
	elf_version(EV_CURRENT);
	image->elf = elf_memory(bytes, size);
	if (!image->elf || !gelf_getehdr(image->elf, &image->header)) {
		image__delete(image);
		return NULL;
	}
	read_headers(image);
	return image;
}

struct image *image__adopt(void *bytes, size_t size)
{
	return image__new(bytes, size, false);
}

static size_t size_of(int fd)
{
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? 0 : status.st_size;
}

static struct image *map_file(int fd, u64 offset, size_t size, int advice)
{
	size_t before = offset % getpagesize();
	/* Writable, because libelf edits the header of a section that it decompresses. */
	u8 *bytes = mmap(NULL, before + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			 fd, offset - before);

	if (bytes == MAP_FAILED)
		return NULL;
	if (advice != MADV_NORMAL)
		madvise(bytes, before + size, advice);
	return image__new(bytes + before, size, true);
}

struct image *image__map_part(int fd, u64 offset, size_t size)
{
	return map_file(fd, offset, size, MADV_NORMAL);
}

struct image *image__map(int fd)
{
	return map_file(fd, 0, size_of(fd), MADV_NORMAL);
}

struct image *image__map_quietly(int fd)
{
	return map_file(fd, 0, size_of(fd), MADV_RANDOM);
}

struct image *image__read(int fd)
{
	size_t size = size_of(fd);
	void *bytes = xmalloc(size + 1);

	if ((file__is_cached(fd) ? pread(fd, bytes, size, 0) :
				   file__read_quietly(fd, bytes, size, 0)) == (ssize_t)size)
		return image__adopt(bytes, size);
	free(bytes);
	return NULL;
}

struct image *image__open(const char *path)
{
	int fd __autoclose = file__open_regular(path);

	return fd < 0 ? NULL : image__map(fd);
}

struct image *image__own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	if (!header)
		return NULL;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return image__adopt(xmemdup(header, size), size);
}

struct image *image__mini_debug(const struct image *image)
{
	struct cursor packed = image__section_bytes(image, ".gnu_debugdata");
	lzma_stream stream = { .next_in = packed.at, .avail_in = packed.left };
	VEC(u8) bytes = {};
	lzma_ret result;

	if (!packed.left)
		return NULL;
	result = lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG, 0);
	while (result == LZMA_OK && bytes.count < LARGEST_MINI_DEBUG) {
		vec__reserve(&bytes, bytes.count + 65536);
		stream.next_out = bytes.items + bytes.count;
		stream.avail_out = bytes.capacity - bytes.count;
		result = lzma_code(&stream, LZMA_FINISH);
		bytes.count = stream.total_out;
	}
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return image__adopt(bytes.items, bytes.count);
	vec__exit(&bytes);
	return NULL;
}

static void inflate_section(struct image *image, Elf_Scn *section, GElf_Shdr *header)
{
	struct cursor rest = image__at(image, header->sh_offset);
	struct cursor packed = cursor__split(&rest, header->sh_size);
	Elf_Data *views[2];
	GElf_Chdr about;
	void *bytes;

	if (!gelf_getchdr(section, &about) || about.ch_type != COMPRESSED_BY_ZSTD ||
	    !cursor__take(&packed, gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT)) ||
	    about.ch_size > INFLATION_FREE + INFLATION_MAX * packed.left)
		return;
	bytes = malloc(about.ch_size);
	vec__push(&image->inflated, bytes);
	views[0] = elf_rawdata(section, NULL);
	views[1] = elf_getdata(section, NULL);
	if (!bytes || !views[0] || !views[1] ||
	    ZSTD_decompress(bytes, about.ch_size, packed.at, packed.left) != about.ch_size)
		return;
	/* Versions of libdw differ in which of the two views they read. */
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = bytes;
		views[i]->d_size = about.ch_size;
		views[i]->d_type = ELF_T_BYTE;
	}
	header->sh_flags &= ~(u64)SHF_COMPRESSED;
	gelf_update_shdr(section, header);
}

/* libelf before 0.189 cannot decompress what zstd has compressed. */
Dwarf *image__open_dwarf(struct image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_flags & SHF_COMPRESSED && header.sh_type != SHT_NOBITS)
			inflate_section(image, section, &header);
	}
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void image__revert(const struct image *image)
{
	size_t before = (size_t)image->bytes % getpagesize();

	if (image->mapped)
		madvise(image->bytes - before, before + image->size, MADV_DONTNEED);
}

void image__delete(struct image *image)
{
	size_t before;

	if (!image)
		return;
	elf_end(image->elf);
	vec__for_each(&image->inflated, bytes)
		free(*bytes);
	vec__exit(&image->inflated);
	before = (size_t)image->bytes % getpagesize();
	if (image->mapped)
		munmap(image->bytes - before, before + image->size);
	else
		free(image->bytes);
	vec__exit(&image->segments);
	free(image);
}

bool image__is_program(const struct image *image)
{
	GElf_Shdr header;

	/* Without an entry point, the linker gives a library the start of its code. */
	return image->header.e_type == ET_EXEC || image__has(image, ".interp") ||
	       (image__section(image, ".text", &header) && header.sh_addr != image->header.e_entry);
}

bool image__address(const struct image *image, u64 offset, u64 *address)
{
	vec__for_each(&image->segments, segment) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool image__offset(const struct image *image, u64 address, u64 *offset)
{
	vec__for_each(&image->segments, segment) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

Elf_Scn *image__section(const struct image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, header)) {
		const char *own = elf_strptr(image->elf, names, header->sh_name);

		if (own && !strcmp(own, name) && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

struct cursor image__section_bytes(const struct image *image, const char *name)
{
	struct cursor rest;
	GElf_Shdr header;

	if (!image__section(image, name, &header))
		return (struct cursor){};
	rest = image__at(image, header.sh_offset);
	return cursor__split(&rest, header.sh_size);
}

/* The contents of the first segment of @type; empty if there is none. */
static struct cursor segment_bytes(const struct image *image, u32 type, GElf_Phdr *program)
{
	for (int i = 0; gelf_getphdr(image->elf, i, program); i++) {
		struct cursor rest = image__at(image, program->p_offset);

		if (program->p_type == type)
			return cursor__split(&rest, program->p_filesz);
	}
	return (struct cursor){};
}

struct cursor image__dynamic(const struct image *image)
{
	GElf_Phdr program;

	return segment_bytes(image, PT_DYNAMIC, &program);
}

bool image__frame_table(const struct image *image, struct frame_table *table)
{
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Phdr program;
	struct cursor header = segment_bytes(image, PT_GNU_EH_FRAME, &program);
	const u8 *start = cursor__take(&header, 2 * sizeof(u32));
	u64 count = cursor__u32(&header);

	if (!start || memcmp(start, usual, sizeof(usual)) != 0)
		return false;
	table->base = program.p_vaddr;
	table->address = table->base + 3 * sizeof(u32);
	table->pairs = cursor__split(&header, count * 2 * sizeof(u32));
	return table->pairs.left;
}

u64 image__fingerprint(const struct image *image)
{
	if (image->id.size)
		return build_id__fingerprint(&image->id);
	return XXH3_64bits(image->bytes, image->size) ?: 1;
}
