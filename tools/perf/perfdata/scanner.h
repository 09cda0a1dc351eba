/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of an input as they are stored, each aligned and in the host's byte order. A
 * compressed record is followed by those that it holds.
 */
#ifndef FAULTLINE_PERFDATA_SCANNER_H
#define FAULTLINE_PERFDATA_SCANNER_H

#include "base/out.h"
#include "perfdata/input.h"
#include "perfdata/order.h"

struct scanned {
	const struct perf_event_header *header;
	struct block *block; /* the record holds until the next call, or while this has a user */
	u64 offset; /* its own, or that of the compressed record that holds it */
};

struct scanner *scanner__new(struct input *input);
void scanner__delete(struct scanner *scanner);

/* False at the end, and at damage that cannot be stepped over, which goes to the notes. */
bool scanner__next(struct scanner *scanner, struct scanned *record);

bool scanner__has_ended(const struct scanner *scanner);

/*
 * From now on a finished file whose samples have user stacks is mapped instead of read. Each record
 * is still copied out of the mapping before it is checked, because the file may be rewritten at any
 * time. Only the contents of the stacks are left behind, and any bytes are valid there. They are
 * most of such a file, and an unwinder reads few of them.
 */
void scanner__leave_stacks_in_file(struct scanner *scanner);

/* From now on the bytes that follow each AUXTRACE record replace the contents of @chunk. */
void scanner__keep_chunks(struct scanner *scanner, struct out *chunk);

/*
 * Copies the rest of a pipe into a temporary file, where each byte has its offset in the recording, and
 * goes on from that. Returns the offset of the first byte that it has.
 */
u64 scanner__spool(struct scanner *scanner);

/* The memory that others kept in use when a block was last needed. Each finding is given once. */
size_t scanner__take_pinned(struct scanner *scanner);

#endif /* FAULTLINE_PERFDATA_SCANNER_H */
