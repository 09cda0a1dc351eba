/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a sample's frames, in its callchain and by unwinding its copy of the user stack. */
#ifndef FAULTLINE_RESOLVE_CHAINS_H
#define FAULTLINE_RESOLVE_CHAINS_H

#include "process/machine.h"
#include "resolve/contexts.h"
#include "unwind/unwinder.h"

struct chains {
	const struct machine *machine;
	struct frames *frames;
	struct contexts *contexts;
	const struct arch *arch; /* NULL if we do not know it */
	u64 max_stack;
	struct unwinder *unwinder;
	struct unwound_frame *unwound;
	VEC(u64) repaired;
	VEC(struct chain_link) links;
	struct chain_counts counts;
	u64 stack_copy_size; /* what the events with truncated stacks asked for */
};

/* @max_stack holds for the callchain and for the unwound frames, each; 0 is no limit. */
void chains__init(struct chains *chains, const struct machine *machine, struct frames *frames,
		  struct contexts *contexts, const struct arch *arch, u64 max_stack);
void chains__exit(struct chains *chains);

u32 chains__frame(struct chains *chains, const struct item *item, u32 cpumode, u64 address);

/* It holds until the next call. */
struct chain chains__walk(struct chains *chains, const struct item *item);

/* This ends the life of the last chain too. */
enum context chains__context(struct chains *chains, const struct item *item);

void chains__note_truncation(const struct chains *chains, struct notes *notes);

#endif /* FAULTLINE_RESOLVE_CHAINS_H */
