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
 * used after it. Programs and their anonymous memory are kept until there is too much of them, and
 * it returns true if they have been forgotten too.
 */
bool regions__forget(struct regions *regions);

/* Takes every item that is not a sample. */
void regions__apply(struct regions *regions, const struct item *item);

/* This is a fault's access to memory. */
struct touch {
	const struct thread *thread;
	u64 ip, address, page_size;
	bool writes, succeeded;
	bool may_be_moved; /* all mappings have had their records, but for those of mremap() */
};

struct place {
	struct program *program;
	struct region *region; /* it may learn a better name later */
	const struct mapping *mapping; /* NULL if none is known; it holds until the next record */
};

/* Finds what was touched. The program and the region live as long as @regions. */
struct place regions__find(struct regions *regions, const struct touch *touch);

/* These remember a number for the last release of each address. */
void regions__release(struct regions *regions, const struct thread *thread, u64 start, u64 size,
		      u32 number);
void regions__forget_releases(struct regions *regions, const struct thread *thread, u64 start,
			      u64 size);
bool regions__find_release(struct regions *regions, const struct thread *thread, u64 address,
			   u32 *number);

/* Returns how many programs ended at their exec before they had mapped anything, and names the first. */
u64 regions__hidden_programs(const struct regions *regions, const char **name);

/* Takes a thread's user stack pointer. */
void regions__claim_stack(struct regions *regions, const struct thread *thread, u64 pointer);

#endif /* FAULTLINE_FAULTS_MEMORY_REGIONS_H */
