/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An archive is a recording, unchanged, with named members after it and a list of them at the end.
 * Documentation/reference/file-format.md gives the layout.
 */
#ifndef FAULTLINE_PERFDATA_ARCHIVE_H
#define FAULTLINE_PERFDATA_ARCHIVE_H

#include "base/names.h"
#include "base/out.h"
#include "base/vec.h"

struct archive_member {
	u64 offset, size;
};

/* All zeroes is a recording that is not an archive. */
struct archive {
	int fd;
	bool swapped; /* it was written with the other byte order */
	u64 recording_size;
	struct table members; /* struct archive_member, by the hash of its name */
};

/* Reads the list of members if the file has one. @fd must stay open. Fails if the list is damaged. */
int archive__read(struct archive *archive, int fd, struct error *err);
void archive__exit(struct archive *archive);

/* Returns NULL if there is no such member. */
const struct archive_member *archive__find(const struct archive *archive, const char *name);

/* Returns the member's bytes and a NUL, to be freed; or NULL. */
char *archive__load(const struct archive *archive, const char *name, size_t limit, size_t *size);

struct archive_writer {
	struct out *out;
	u64 size, recording_size;
	struct out list;
	struct names names;
};

void archive_writer__init(struct archive_writer *writer, struct out *out);
void archive_writer__exit(struct archive_writer *writer);

/* The recording comes first, with NULL for a name. A second member of one name is left out. */
void archive_writer__add(struct archive_writer *writer, const char *name, const void *bytes,
			 size_t size);

/* The same for @size bytes from @offset in a file. It fails with errno. */
int archive_writer__copy(struct archive_writer *writer, const char *name, int fd, u64 offset,
			 u64 size);

void archive_writer__finish(struct archive_writer *writer);

#endif /* FAULTLINE_PERFDATA_ARCHIVE_H */
