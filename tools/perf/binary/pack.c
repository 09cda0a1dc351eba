// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files that name a recording's code, as members of an archive. They were checked when they were
 * packed, so each is filed under the binary that it belongs to and needs no build ID.
 */
#include "base/limits.h"
#include "binary/internal.h"
#include "binary/jit/jit.h"

static char *member_name(const struct binary *binary, enum packed_role role)
{
	static const char *const roles[] = {
		[PACKED_IMAGE] = "image",
		[PACKED_DEBUG] = "debug",
		[PACKED_SHARED_DEBUG] = "shared_debug",
		[PACKED_SYMBOLS] = "symbols",
	};

	return xasprintf("%s %llx %llu.%llu %s", roles[role], binary->fingerprint,
			 binary->mmap.inode, binary->mmap.generation, binary->path);
}

struct image *binary__unpack(const struct binary *binary, enum packed_role role)
{
	const struct archive *archive = &binary->owner->recording->file.archive;
	char *name __autofree = member_name(binary, role);
	const struct archive_member *member = archive__find(archive, name);

	return member ? image__map_part(archive->fd, member->offset, member->size) : NULL;
}

/* The kernel's names are packed as they were worked out, since that took the running kernel. */
static void pack_symbols(const struct binary *binary, struct archive_writer *writer)
{
	char *name __autofree = member_name(binary, PACKED_SYMBOLS);
	struct out list __cleanup(out__exit) = OUT_MEMORY;

	vec__for_each(&binary->symbols.entries, entry) {
		const struct symbol *symbol = &entry->symbol;

		out__bytes(&list, (u64[]){ symbol->start, symbol->size }, 2 * sizeof(u64));
		out__bytes(&list, symbol->raw_name, strlen(symbol->raw_name) + 1);
	}
	if (list.size)
		archive_writer__add(writer, name, list.bytes, list.size);
}

bool binary__unpack_symbols(struct binary *binary)
{
	const struct archive *archive = &binary->owner->recording->file.archive;
	char *member __autofree = member_name(binary, PACKED_SYMBOLS);
	size_t size = 0;
	char *bytes __autofree = archive__load(archive, member, FEATURE_SIZE_MAX, &size);
	struct cursor list = cursor__over(bytes, bytes ? size : 0);

	list.swapped = archive->swapped;
	while (list.left) {
		u64 start = cursor__u64(&list), length = cursor__u64(&list);
		const char *name = cursor__string(&list);

		if (name)
			symbols__add(&binary->symbols, start, length,
				     arena__string(&binary->symbols.names, name, strlen(name)),
				     STB_GLOBAL);
	}
	return bytes;
}

static void pack(const struct binary *binary, enum packed_role role, const struct image *image,
		 struct archive_writer *writer)
{
	char *name __autofree = member_name(binary, role);

	if (!image)
		return;
	image__revert(image);
	archive_writer__add(writer, name, image->bytes, image->size);
}

static void pack_binary(struct binary *binary, struct archive_writer *writer)
{
	struct source_line line;

	if (binary->jit) {
		jit__pack(binary->jit, writer);
	} else if (binary__is_absolute(binary)) {
		pack_symbols(binary, writer);
	} else if (binary->image) {
		/* The archive may be asked for lines, which have not been needed so far. */
		binary__symbol(binary, 0);
		binary__lines(binary, 0, &line, 1);
		pack(binary, PACKED_IMAGE, binary->image, writer);
		pack(binary, PACKED_DEBUG, binary->debug, writer);
		pack(binary, PACKED_SHARED_DEBUG, debug_info__shared_image(binary->debug_info),
		     writer);
	}
}

void binaries__pack(struct binaries *binaries, struct archive_writer *writer)
{
	for (size_t i = 0; i < binaries->all.count; i++)
		pack_binary(binaries->all.items[i], writer);
}
