/* SPDX-License-Identifier: GPL-2.0-only */
/* While recording, this follows the processes that run JIT code, in order to keep their files. */
#ifndef FAULTLINE_BINARY_JIT_COPIES_H
#define FAULTLINE_BINARY_JIT_COPIES_H

#include "binary/jit/origin.h"
#include "perfdata/recording.h"

/* Is given an open JIT file, whose first @size bytes are to be kept under @fingerprint. */
typedef void keep_jit_file_t(void *context, int fd, u64 size, u64 fingerprint);

struct jit_copies {
	struct table origins; /* struct jit_origin, by PID */
	struct notes *notes;
};

void jit_copies__init(struct jit_copies *copies, struct notes *notes);
void jit_copies__exit(struct jit_copies *copies);

/* Takes each executable mapping, and ignores those that have nothing to do with a JIT compiler. */
void jit_copies__add(struct jit_copies *copies, const struct mmap_record *mmap, u32 cpumode);

/* Gives the files of one process to @keep, unless that is NULL, and adds their facts to @recording. */
void jit_copies__keep(const struct jit_copies *copies, const struct jit_origin *origin,
		      struct recording *recording, keep_jit_file_t *keep, void *context);

/* Forgets each process for which @is_done returns true. */
void jit_copies__sweep(struct jit_copies *copies,
		       bool (*is_done)(void *context, const struct jit_origin *origin),
		       void *context);

#endif /* FAULTLINE_BINARY_JIT_COPIES_H */
