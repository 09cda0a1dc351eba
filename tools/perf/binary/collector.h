/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * While recording, notes each mapped binary's build ID and puts the binary in the build-ID cache,
 * so that it can be read after it has been deleted, replaced, or left in another mount namespace.
 */
#ifndef FAULTLINE_BINARY_COLLECTOR_H
#define FAULTLINE_BINARY_COLLECTOR_H

#include "base/notes.h"
#include "event/record.h"
#include "perfdata/recording.h"

/* Build IDs are added to @recording. Without @use_cache, nothing is written. */
struct collector *collector__new(struct recording *recording, bool use_cache, struct notes *notes);
void collector__delete(struct collector *collector);

/* Call it for each executable mapping as soon as that is seen, the kernel's included. */
void collector__add(struct collector *collector, const struct mmap_record *mmap, u32 cpumode,
		    u64 time);

/* Keeps the perf map and jitdump files as they are now. Call it at the end, once the command is over. */
void collector__finish(struct collector *collector);

#endif /* FAULTLINE_BINARY_COLLECTOR_H */
