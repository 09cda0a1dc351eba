/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole-file reads and writes. These fail as system calls do, with errno. */
#ifndef FAULTLINE_BASE_FILE_H
#define FAULTLINE_BASE_FILE_H

#include <string.h>

#include "base/libc.h"
#include "base/types.h"

/* Returns the last part of @path. The C libraries disagree on what basename() does. */
static inline const char *file__name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Opens for reading. Anything but a regular file gives EINVAL, and never blocks. */
int file__open_regular(const char *path);

/*
 * A regular file's contents and a NUL, to be freed; NULL on failure. More than @limit bytes
 * give EFBIG. It works on /proc and /sys. @size may be NULL.
 */
char *file__read(const char *path, size_t limit, size_t *size);

/* The same for what is left to read from @fd, which may be a pipe. */
char *file__read_rest(int fd, size_t limit, size_t *size);

/* A file that holds one decimal integer, as a sysctl does. */
int file__read_number(const char *path, s64 *number);

/* True if both paths lead to one existing file. */
bool file__is_same(const char *a, const char *b);

/* Returns true for a regular file that starts as an ELF file or a script does. */
bool file__is_program(const char *path);

#define OUTPUT_IS_PROGRAM \
	"%s is a program, so it will not be overwritten. Is the name of the output missing before it?"

/*
 * Reads as pread() does, but does not bring the file into the page cache, where the file system
 * allows that. Only the end of the file makes it read less than @size.
 */
ssize_t file__read_quietly(int fd, void *bytes, size_t size, u64 offset);

/* Returns true only if all of the file is known to be in the page cache. */
bool file__is_cached(int fd);

int file__write_all(int fd, const void *bytes, size_t size);

/* Closes every descriptor from @first on. */
void file__close_from(int first);

/*
 * The pages of a mapped file vanish if the file is truncated. From this call on, such pages read as
 * zeroes instead of raising SIGBUS.
 */
void file__survive_truncation(void);

static inline void file__close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Closes a descriptor when it leaves its scope. */
#define __autoclose __cleanup(file__close)

#endif /* FAULTLINE_BASE_FILE_H */
