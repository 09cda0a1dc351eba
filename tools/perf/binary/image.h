/* An ELF file in memory. It holds no descriptor, so any number of them can be open. */
#ifndef FAULTLINE_BINARY_IMAGE_H
#define FAULTLINE_BINARY_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "event/build_id.h"

struct segment {
	u64 address, offset, size;
};

struct image {
	Elf *elf;
	GElf_Ehdr header;
	struct build_id id;
	VEC(struct segment) segments; /* what is loaded from the file */
	u8 *bytes;
	size_t size;
	bool mapped;
	VEC(void *) inflated; /* the sections that zstd had compressed */
};

/* All of these give NULL for what is not ELF. */
struct image *image__open(const char *path);
struct image *image__map(int fd);
/* The same for the @size bytes at @offset in a larger file. */
struct image *image__map_part(int fd, u64 offset, size_t size);
/* The same for a file that a watched program uses: only the pages that are touched get read in. */
struct image *image__map_quietly(int fd);
/* As image__map(), but later writes do not change it, and the page cache stays as it is. */
struct image *image__read(int fd);
/* Takes over @bytes, which came from malloc(). */
struct image *image__adopt(void *bytes, size_t size);
/* The vdso of this process. */
struct image *image__own_vdso(void);
/* The file in @image's .gnu_debugdata. */
struct image *image__mini_debug(const struct image *image);

void image__delete(struct image *image);

/* Gives the file to libdw, which decompresses every debug section. Returns NULL on failure. */
Dwarf *image__open_dwarf(struct image *image);

/* Undoes the edits of libelf and libdw, after which its DWARF can no longer be read. */
void image__revert(const struct image *image);

/* False for a library that is not meant to be run, whose entry point means nothing. */
bool image__is_program(const struct image *image);

/* Between places in the file and link addresses. False outside the loaded segments. */
bool image__address(const struct image *image, u64 offset, u64 *address);
bool image__offset(const struct image *image, u64 address, u64 *offset);

/* The file from @offset on. */
struct cursor image__at(const struct image *image, u64 offset);

/* NULL if there is none, or it has no contents. */
Elf_Scn *image__section(const struct image *image, const char *name, GElf_Shdr *header);
struct cursor image__section_bytes(const struct image *image, const char *name);

static inline bool image__has(const struct image *image, const char *section)
{
	GElf_Shdr header;

	return image__section(image, section, &header);
}

/* The entries of the dynamic segment. */
struct cursor image__dynamic(const struct image *image);

/* The sorted (function, FDE) pairs of .eh_frame_hdr: 32 bits each, and relative to @base. */
struct frame_table {
	u64 base, address;
	struct cursor pairs;
};

/* False if there is none in the one encoding that linkers write. */
bool image__frame_table(const struct image *image, struct frame_table *table);

/* Tells one build from another: a hash of the build ID or, without one, of the file. Never 0. */
u64 image__fingerprint(const struct image *image);

/* Sizes are left out of it, since old recordings pad every ID to 20 bytes. */
static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

/* Looks through ELF notes, which are padded to @alignment. */
bool build_id__from_notes(struct build_id *id, struct cursor notes, u64 alignment);

#endif /* FAULTLINE_BINARY_IMAGE_H */
