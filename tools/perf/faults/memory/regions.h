/* SPDX-License-Identifier: GPL-2.0-only */
/* These follow which region each address of each process is in, as the records go by. */
#ifndef FAULTLINE_FAULTS_MEMORY_REGIONS_H
#define FAULTLINE_FAULTS_MEMORY_REGIONS_H

#include "faults/memory/region.h"
#include "resolve/resolver.h"

struct regions *regions__new(void);
void regions__delete(struct regions *regions);

/*
 * For a run without end, call this before resolver__sweep(). No region that was found before may be
 * used after it. What is known of anonymous memory is kept, until there is too much of it.
 */
void regions__forget(struct regions *regions);

/* Takes every item that is not a sample. */
void regions__apply(struct regions *regions, const struct item *item);

/*
 * The region of @address, where @thread has @mapping or NULL. It lives as long as @regions, and
 * may learn a better name after this call.
 */
struct region *regions__find(struct regions *regions, const struct thread *thread,
			     const struct mapping *mapping, u64 address);

/* Takes a thread's user stack pointer. */
void regions__claim_stack(struct regions *regions, const struct thread *thread, u64 pointer);

#endif /* FAULTLINE_FAULTS_MEMORY_REGIONS_H */
