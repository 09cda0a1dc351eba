/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether a file was written after it was mapped, which is all that tells a binary without a build
 * ID from its successor in the same inode. Times that these give are nanoseconds since 1970.
 */
#ifndef FAULTLINE_BINARY_REWRITE_H
#define FAULTLINE_BINARY_REWRITE_H

#include "binary/image.h"
#include "event/record.h"
#include "perfdata/recording.h"

/* Stands for the fingerprint of a file that was rewritten before it could be read. */
#define FINGERPRINT_GONE U64_MAX

/* The latest that a record of this machine with @time can have been made; U64_MAX if unknown. */
u64 rewrite__mapped_by(const struct recording *recording, u64 time);

/* When the contents at @fd were last written, as far as is known; or 0. @image may be NULL. */
u64 rewrite__written_at(const struct mmap_record *mmap, int fd, const struct image *image);

/* Changes when the file at @path is rewritten in place. 0 if it is not @inode, or if that is 0. */
u64 rewrite__stamp(const char *path, u64 inode);

/*
 * Returns the contents at @fd, or NULL. A small file is copied, so that a later rewrite does no
 * harm. A large one is mapped, which needs file__survive_truncation().
 */
struct image *rewrite__snapshot(const struct mmap_record *mmap, int fd);

#endif /* FAULTLINE_BINARY_REWRITE_H */
