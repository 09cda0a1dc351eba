// SPDX-License-Identifier: GPL-2.0-only
/* Finds the file that was mapped, and its debug file. A file that may be another is not used. */

#include <sys/sysmacros.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/out.h"
#include "binary/cache.h"
#include "binary/host.h"
#include "binary/internal.h"
#include "binary/rewrite.h"

#define DEBUG_ROOT "/usr/lib/debug"

static struct image *if_id(struct image *image, const struct build_id *id)
{
	if (!image || !id->size || build_id__equal(&image->id, id))
		return image;
	image__delete(image);
	return NULL;
}

struct image *binaries__open(const struct binaries *binaries, const struct build_id *id,
			     const char *format, ...)
{
	struct out path __cleanup(out__exit) = OUT_MEMORY;
	va_list arguments;

	if (binaries->options.symfs)
		out__format(&path, "%s/", binaries->options.symfs);
	va_start(arguments, format);
	out__vformat(&path, format, arguments);
	va_end(arguments);
	return if_id(image__open(out__terminate(&path)), id);
}

static struct image *open_in_perf_cache(const struct build_id *id, const char *name)
{
	char *path __autofree = cache__perf_entry(id, name);

	return path ? if_id(image__open(path), id) : NULL;
}

struct image *binaries__open_debug(const struct binaries *binaries, const struct build_id *id)
{
	char *spelled __autofree = build_id__path(id);

	if (!id->size)
		return NULL;
	return binaries__open(binaries, id, DEBUG_ROOT "/.build-id/%s.debug", spelled) ?:
		       open_in_perf_cache(id, "debug");
}

struct build_id binary__recorded_id(const struct binary *binary)
{
	const struct binaries *binaries = binary->owner;
	const struct recorded_binary *listed;

	/* A live recording's list belongs to the thread that records. */
	if (binary->mmap.build_id.size || binaries->live)
		return binary->mmap.build_id;
	listed = binary->has_fingerprint ?
			 recording__binary_with(binaries->recording, binary->fingerprint) :
			 recording__binary_at(binaries->recording, binary->path);
	return listed ? listed->id : (struct build_id){};
}

static struct image *open_entry(const struct binary *binary, const struct build_id *id,
				const char *entry)
{
	struct image *image = entry ? if_id(image__open(entry), id) : NULL;

	if (image && !id->size && image__fingerprint(image) != binary->fingerprint) {
		image__delete(image);
		return NULL;
	}
	return image;
}

/* The path is to be freed. It is NULL for a live recording. */
static char *path_beside_recording(const struct binaries *binaries, const struct build_id *id,
				   u64 fingerprint)
{
	const char *file = binaries->recording->file.name;
	char *name __autofree = cache__flat_name(id, fingerprint);

	return file ? xasprintf("%.*s" BINARIES_BESIDE "/%s", (int)(file__name(file) - file), file,
				name) :
		      NULL;
}

static char *path_in_cache(const struct build_id *id, u64 fingerprint)
{
	char *folder __autofree = cache__folder();

	return folder ? cache__entry(folder, id, fingerprint) : NULL;
}

int binaries__open_copy(const struct binaries *binaries, u64 fingerprint)
{
	const struct build_id none = {};
	char *beside __autofree = path_beside_recording(binaries, &none, fingerprint);
	char *entry __autofree = path_in_cache(&none, fingerprint);
	int fd = beside ? file__open_regular(beside) : -1;

	return fd < 0 && entry ? file__open_regular(entry) : fd;
}

static struct image *open_in_caches(const struct binary *binary, const struct build_id *id)
{
	char *beside __autofree = path_beside_recording(binary->owner, id, binary->fingerprint);
	char *entry __autofree = path_in_cache(id, binary->fingerprint);

	if (!id->size && !binary->fingerprint)
		return NULL;
	return open_entry(binary, id, beside)	     ?:
		       open_entry(binary, id, entry) ?:
		       open_in_perf_cache(id, binary->kind == MAPPED_VDSO ? "vdso" : "elf");
}

/* What the file system knows of a file whose contents the recording does not vouch for. */
static bool was_replaced(const struct binary *binary, const struct image *image, int fd,
			 bool has_id)
{
	const struct recording *recording = binary->owner->recording;
	const struct mmap_record *mmap = &binary->mmap;
	struct stat status;
	bool other_inode;

	if (fstat(fd, &status))
		return true;
	other_inode =
		status.st_dev == makedev(mmap->major, mmap->minor) && !mapped__is_inode(mmap, fd);
	/* perf reads IDs when it ends, so that of a file replaced before then is the wrong one. */
	if (has_id)
		return other_inode && clock__ns(status.st_ctim) < recording->modified_ns;
	return other_inode || rewrite__written_at(mmap, fd, image) >
				      rewrite__mapped_by(recording, binary->mapping_time);
}

static bool is_recorded_file(const struct binary *binary, const struct image *image, int fd,
			     const struct build_id *id)
{
	const struct binaries *binaries = binary->owner;

	if (binary->fingerprint == FINGERPRINT_GONE)
		return binaries->options.symfs;
	if (binary->fingerprint)
		return image__fingerprint(image) == binary->fingerprint;
	if (id->size && !build_id__equal(&image->id, id))
		return false;
	if (binaries->options.symfs)
		return true;
	if (binary->has_fingerprint || binaries->live)
		return mapped__is_inode(&binary->mmap, fd) &&
		       !was_replaced(binary, image, fd, false);
	if (host__made(binaries->recording))
		return !was_replaced(binary, image, fd, id->size);
	if (!id->size)
		notes__add(
			binaries->notes,
			"%s was recorded on another machine without a build ID.\n"
			"Its names are right only if it is the same here; --symfs picks another.",
			binary->path);
	return true;
}

static void note_lack(const struct binary *binary, bool changed)
{
	notes__add(binary->owner->notes,
		   "%s %s, so its addresses have no names. --symfs DIR finds a copy.", binary->path,
		   changed ? "has changed since it was mapped" : "cannot be read");
}

/* A live file that was too large to copy shows whatever has been written to it since. */
bool binary__is_intact(const struct binary *binary)
{
	u64 stamp = rewrite__stamp(binary->mmap.name, binary->open_inode);

	if (!stamp || stamp == binary->open_stamp)
		return true;
	note_lack(binary, true);
	return false;
}

static struct image *find_file(struct binary *binary)
{
	const struct binaries *binaries = binary->owner;
	const char *symfs = binaries->options.symfs;
	struct build_id id = binary__recorded_id(binary);
	char *own_path __autofree = id.size || binary->fingerprint || symfs ?
					    mapped__path(&binary->mmap) :
					    xstrdup(binary->path);
	char *path __autofree = symfs ? xasprintf("%s/%s", symfs, own_path) : xstrdup(own_path);
	int fd __autoclose = file__open_regular(path);
	struct image *image =
			     fd < 0 ? NULL : (binaries->live ? image__map_quietly : image__map)(fd),
		     *cached = NULL;
	bool changed = image && !is_recorded_file(binary, image, fd, &id);
	bool wrong_id = changed && id.size && build_id__equal(&image->id, &id);

	if (changed) {
		image__delete(image);
		image = NULL;
	}
	/* The file may have been stripped since. */
	if (!wrong_id && (!image || !image__has(image, ".symtab")))
		cached = open_in_caches(binary, &id);
	if (!image && !cached && symfs && id.size)
		cached = binaries__open(binaries, &id, "%s", file__name(own_path));
	if (!image && !cached)
		cached = binaries__fetch_program(binary->owner, &id);
	if (cached && (!image || cached->size > image->size)) {
		image__delete(image);
		return cached;
	}
	image__delete(cached);
	if (!image && (changed || fd < 0))
		note_lack(binary, changed);
	return image;
}

static struct image *find_vdso(struct binary *binary)
{
	const struct binaries *binaries = binary->owner;
	struct build_id id = binary__recorded_id(binary);
	struct image *image = NULL;

	if (id.size || binaries->live || host__has_release(binaries->recording))
		image = if_id(image__own_vdso(), &id);
	image = image ?: open_in_caches(binary, &id);
	if (!image)
		notes__add(
			binaries->notes,
			"the vdso is another kernel's and is not cached, so its addresses have no names.");
	return image;
}

struct image *binary__image(struct binary *binary)
{
	if (!binary__must_load(binary, PART_IMAGE) || binary->image ||
	    binary->owner->options.unopened)
		return binary->image;
	if (binary->kind == MAPPED_FILE)
		binary->image = binary__unpack(binary, PACKED_IMAGE) ?: find_file(binary);
	else if (binary->kind == MAPPED_VDSO)
		binary->image = binary__unpack(binary, PACKED_IMAGE) ?: find_vdso(binary);
	else if (binary->kind == MAPPED_KERNEL || binary->kind == MAPPED_MODULE)
		binary->image = kernel__find_image(binary);
	return binary->image;
}

static struct image *follow_debuglink(const struct binary *binary)
{
	static const struct {
		const char *root, *below;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct cursor link = image__section_bytes(binary->image, ".gnu_debuglink");
	const struct build_id *id = &binary->image->id;
	int folder_length = binary->name - binary->path;
	const char *name = cursor__string(&link);
	u32 checksum;

	if (!name || binary->kind != MAPPED_FILE)
		return NULL;
	cursor__take(&link, align_up(strlen(name) + 1, 4) - strlen(name) - 1);
	checksum = cursor__u32(&link);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct image *image =
			binaries__open(binary->owner, id, "%s%.*s%s%s", places[i].root,
				       folder_length, binary->path, places[i].below, name);

		/* The link often has the name of the stripped file itself. */
		if (image && !image__has(image, ".gnu_debuglink") &&
		    (id->size || crc32_z(0, image->bytes, image->size) == checksum))
			return image;
		image__delete(image);
	}
	return NULL;
}

static struct image *find_packed_debug(const struct binary *binary)
{
	return binary__unpack(binary, PACKED_DEBUG);
}

static struct image *find_debug_by_id(const struct binary *binary)
{
	return binaries__open_debug(binary->owner, &binary->image->id);
}

static struct image *find_debug_by_path(const struct binary *binary)
{
	const struct build_id *id = &binary->image->id;

	if (!id->size)
		return NULL;
	return binaries__open(binary->owner, id, DEBUG_ROOT "%s.debug", binary->path) ?:
		       binaries__open(binary->owner, id, DEBUG_ROOT "%s", binary->path);
}

static struct image *fetch_debug(const struct binary *binary)
{
	return binaries__fetch_debug(binary->owner, &binary->image->id);
}

struct image *binary__debug_image(struct binary *binary)
{
	static struct image *(*const finders[])(const struct binary *binary) = {
		find_packed_debug,  find_debug_by_id, follow_debuglink,
		find_debug_by_path, fetch_debug,
	};

	if (!binary__must_load(binary, PART_DEBUG) || !binary__image(binary))
		return binary->debug;
	for (size_t i = 0; !binary->debug && i < ARRAY_SIZE(finders); i++)
		binary->debug = finders[i](binary);
	return binary->debug;
}
