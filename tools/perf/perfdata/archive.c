// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/archive.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "base/limits.h"

#define ARCHIVE_MAGIC 0x3156484352414c46ULL /* FLARCHV1 */
#define COPY_CHUNK MIB

struct archive_trailer {
	u64 recording_size;
	u64 list_offset;
	u64 magic;
};

static u64 key_of(const char *name)
{
	return XXH3_64bits(name, strlen(name));
}

static char *load(int fd, struct archive_member place)
{
	char *bytes = xmalloc(place.size + 1);
	ssize_t got = 1;
	size_t done = 0;

	while (done < place.size && got > 0) {
		got = pread(fd, bytes + done, place.size - done, place.offset + done);
		done += got > 0 ? got : 0;
	}
	bytes[done] = '\0';
	if (done == place.size)
		return bytes;
	free(bytes);
	return NULL;
}

static bool read_list(struct archive *archive, struct archive_member place)
{
	char *bytes __autofree = place.size <= FEATURE_SIZE_MAX ? load(archive->fd, place) : NULL;
	struct cursor list = cursor__over(bytes, bytes ? place.size : 0);

	list.swapped = archive->swapped;
	while (list.left) {
		u64 offset = cursor__u64(&list), size = cursor__u64(&list);
		const char *name = cursor__string(&list);

		if (!name || offset > place.offset || size > place.offset - offset)
			return false;
		*(struct archive_member *)table__get(&archive->members, &(u64){ key_of(name) },
						     NULL) =
			(struct archive_member){ offset, size };
	}
	return bytes;
}

int archive__read(struct archive *archive, int fd, struct error *err)
{
	struct archive_trailer trailer;
	struct stat status;
	bool swapped;
	u64 end;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || (u64)status.st_size < sizeof(trailer))
		return 0;
	end = status.st_size - sizeof(trailer);
	if (pread(fd, &trailer, sizeof(trailer), end) != sizeof(trailer))
		return 0;
	swapped = trailer.magic == bswap_64(ARCHIVE_MAGIC);
	if (trailer.magic != ARCHIVE_MAGIC && !swapped)
		return 0;
	if (swapped)
		trailer = (struct archive_trailer){ bswap_64(trailer.recording_size),
						    bswap_64(trailer.list_offset), ARCHIVE_MAGIC };
	*archive = (struct archive){ .fd = fd,
				     .swapped = swapped,
				     .recording_size = trailer.recording_size };
	table__init(&archive->members, sizeof(u64), sizeof(struct archive_member));
	if (trailer.list_offset > end || trailer.recording_size > trailer.list_offset ||
	    !read_list(archive,
		       (struct archive_member){ trailer.list_offset, end - trailer.list_offset }))
		return error__set(err, "it is an archive whose list of files is damaged.");
	return 0;
}

void archive__exit(struct archive *archive)
{
	table__exit(&archive->members);
}

const struct archive_member *archive__find(const struct archive *archive, const char *name)
{
	return archive->members.count ? table__find(&archive->members, &(u64){ key_of(name) }) :
					NULL;
}

char *archive__load(const struct archive *archive, const char *name, size_t limit, size_t *size)
{
	const struct archive_member *member = archive__find(archive, name);

	if (!member || member->size > limit)
		return NULL;
	*size = member->size;
	return load(archive->fd, *member);
}

void archive_writer__init(struct archive_writer *writer, struct out *out)
{
	*writer = (struct archive_writer){ .out = out, .list = OUT_MEMORY };
}

void archive_writer__exit(struct archive_writer *writer)
{
	out__exit(&writer->list);
	names__exit(&writer->names);
}

/* Returns false for a name that has been used. libelf needs the members to be aligned. */
static bool begin_member(struct archive_writer *writer, const char *name, u64 size)
{
	struct archive_member member = { align_up(writer->size, sizeof(u64)), size };
	size_t known = writer->names.count;

	if (name) {
		names__intern(&writer->names, name);
		if (writer->names.count == known)
			return false;
		out__bytes(&writer->list, &member, sizeof(member));
		out__bytes(&writer->list, name, strlen(name) + 1);
	} else {
		writer->recording_size = size;
	}
	out__repeat(writer->out, '\0', member.offset - writer->size);
	writer->size = member.offset + size;
	return true;
}

void archive_writer__add(struct archive_writer *writer, const char *name, const void *bytes,
			 size_t size)
{
	if (!begin_member(writer, name, size))
		return;
	for (size_t done = 0; done < size; done += COPY_CHUNK)
		out__bytes(writer->out, (const u8 *)bytes + done, min_u64(size - done, COPY_CHUNK));
}

int archive_writer__copy(struct archive_writer *writer, const char *name, int fd, u64 offset,
			 u64 size)
{
	if (!begin_member(writer, name, size))
		return 0;
	for (u64 done = 0; done < size; done += COPY_CHUNK) {
		struct archive_member part = { offset + done, min_u64(size - done, COPY_CHUNK) };
		char *bytes __autofree = NULL;

		errno = EIO;
		bytes = load(fd, part);
		if (!bytes)
			return -1;
		out__bytes(writer->out, bytes, part.size);
	}
	return 0;
}

void archive_writer__finish(struct archive_writer *writer)
{
	struct archive_trailer trailer = { writer->recording_size, writer->size, ARCHIVE_MAGIC };

	if (writer->list.size)
		out__bytes(writer->out, writer->list.bytes, writer->list.size);
	out__bytes(writer->out, &trailer, sizeof(trailer));
	writer->size += writer->list.size + sizeof(trailer);
}
