/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes perf.data. The file is a valid recording after each writer__flush(), and stays one
 * whenever the process dies.
 */
#ifndef FAULTLINE_PERFDATA_WRITER_H
#define FAULTLINE_PERFDATA_WRITER_H

#include "perfdata/recording.h"

/*
 * Checks that @path can be written, and leaves a file that is already there alone. "-", or a path
 * that is a pipe, gets pipe mode. A @compression above 0 is the zstd level. @recording is read
 * again at each flush, so binaries and facts may be added to it on the way. Its events
 * and their IDs must be complete by writer__start().
 */
struct writer *writer__new(const char *path, const struct recording *recording, int compression,
			   struct error *err);

/* Moves an existing file to PATH.old, as perf does, and writes the header. */
int writer__start(struct writer *writer, struct error *err);

/* Adds whole records. */
int writer__add(struct writer *writer, const void *records, size_t size, struct error *err);

/* Adds records that perf reads only if they are stored as they are, with any payload they have. */
int writer__add_uncompressed(struct writer *writer, const void *bytes, size_t size,
			     struct error *err);

/* The same for an AUXTRACE record with its packets. A file lists those, so that perf can find them all first. */
int writer__add_indexed_chunk(struct writer *writer, const void *bytes, size_t size,
			      struct error *err);

/* Call it at least once a second, and last of all. */
int writer__flush(struct writer *writer, struct error *err);

/* The bytes of records that were added, and what they came to in the file. */
void writer__sizes(const struct writer *writer, u64 *added, u64 *written);

/* Without writer__start(), it leaves no trace. */
void writer__delete(struct writer *writer);

#endif /* FAULTLINE_PERFDATA_WRITER_H */
