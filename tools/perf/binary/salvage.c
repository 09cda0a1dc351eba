// SPDX-License-Identifier: GPL-2.0-only
#include "binary/salvage.h"

#include <link.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/image.h"

#define LARGEST_MAPS (64UL << 20)
#define LARGEST_SALVAGE (256UL << 20)

struct salvage {
	VEC(u8) bytes;
	u64 base; /* the address of the file's start; 0 until that is found */
};

/* Adds the mapping on a line of /proc/PID/maps, if it is a read-only part of the file. */
static void add_part(struct salvage *salvage, const struct mmap_record *mmap, char *line,
		     int memory)
{
	u64 start, end, offset, size;
	char rights[5];
	int name = 0;

	if (sscanf(line, "%llx-%llx %4s %llx %*s %*s %n", &start, &end, rights, &offset, &name) !=
		    4 ||
	    strcmp(line + name, mmap->name) != 0 || !text__after(rights, "r-"))
		return;
	/* Of several copies, the one that starts last before the mapping. */
	if (!offset && start <= mmap->start && start >= salvage->base + salvage->bytes.count) {
		salvage->base = start;
		salvage->bytes.count = 0;
	}
	size = offset + end - start;
	if (!salvage->base || size > LARGEST_SALVAGE || size <= salvage->bytes.count)
		return;
	vec__reserve(&salvage->bytes, size);
	memset(salvage->bytes.items + salvage->bytes.count, 0, size - salvage->bytes.count);
	if (pread(memory, salvage->bytes.items + offset, end - start, start) ==
	    (ssize_t)(end - start))
		salvage->bytes.count = size;
}

/* The dynamic linker has added the load address to the pointers in the dynamic section. */
static void unrelocate(struct image *image, u64 base)
{
	struct cursor entries = image__dynamic(image);
	u64 bias = image->segments.count ? base - image->segments.items[0].address : 0;

	while (entries.left >= sizeof(ElfW(Dyn))) {
		u8 *place = image->bytes + (entries.at - image->bytes);
		ElfW(Dyn) entry;

		cursor__copy(&entries, &entry, sizeof(entry));
		if (entry.d_un.d_ptr - base < LARGEST_SALVAGE)
			entry.d_un.d_ptr -= bias;
		memcpy(place, &entry, sizeof(entry));
	}
}

static struct image *read_image(const struct mmap_record *mmap)
{
	char *maps_path __autofree = xasprintf("/proc/%d/maps", mmap->pid);
	char *memory_path __autofree = xasprintf("/proc/%d/mem", mmap->pid);
	int memory __autoclose = file__open_regular(memory_path);
	char *maps __autofree = memory < 0 ? NULL : file__read(maps_path, LARGEST_MAPS, NULL);
	struct salvage salvage = {};
	struct image *image;
	ElfW(Ehdr) * header;
	char *rest = maps;

	for (char *line; (line = text__next(&rest, "\n"));)
		add_part(&salvage, mmap, line, memory);
	header = (void *)salvage.bytes.items;
	if (salvage.bytes.count < sizeof(*header) || header->e_ehsize != sizeof(*header)) {
		vec__exit(&salvage.bytes);
		return NULL;
	}
	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	image = image__adopt(header, salvage.bytes.count);
	if (image)
		unrelocate(image, salvage.base);
	return image;
}

int salvage__open(const struct mmap_record *mmap)
{
	struct image *image = read_image(mmap);
	int fd = image ? memfd_create("salvaged", MFD_CLOEXEC) : -1;

	if (fd >= 0 && file__write_all(fd, image->bytes, image->size)) {
		close(fd);
		fd = -1;
	}
	image__delete(image);
	return fd;
}
