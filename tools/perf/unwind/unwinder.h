/* SPDX-License-Identifier: GPL-2.0-only */
/* Walks the user stack that a sample copied, by the DWARF call-frame information. */
#ifndef FAULTLINE_UNWIND_UNWINDER_H
#define FAULTLINE_UNWIND_UNWINDER_H

#include "arch/arch.h"
#include "event/sample.h"
#include "process/space.h"

enum unwind_end {
	UNWIND_COMPLETE, /* it reached the outermost frame */
	UNWIND_OUT_OF_STACK, /* the copy of the stack ended first */
	UNWIND_NO_RULE, /* there is no binary or no call-frame information for a frame */
	UNWIND_TOO_DEEP, /* there are more frames than room */
};

struct unwound_frame {
	u64 address;
	bool is_return; /* a return address: the call is the instruction before it */
};

struct unwinder *unwinder__new(const struct arch *arch);
void unwinder__delete(struct unwinder *unwinder);
/* Drops all that it knows of binaries, so that they can be deleted. */
void unwinder__forget(struct unwinder *unwinder);

/* Fills in the frames, from that of the sample's user registers outwards. Gives their number. */
size_t unwinder__walk(struct unwinder *unwinder, const struct space *space,
		      const struct sample *sample, u64 time, struct unwound_frame *frames,
		      size_t room, enum unwind_end *end);

/*
 * Repairs the user part of a frame-pointer callchain where calls go through a link register. A
 * function that has not saved it hides its caller from arm64's chains; ppc64's always hold it as
 * their second entry, even when it is stale. @ips has no markers, and room for one more entry.
 * Gives the new count.
 */
size_t unwinder__repair_chain(struct unwinder *unwinder, const struct space *space,
			      const struct sample *sample, u64 *ips, size_t count);

#endif /* FAULTLINE_UNWIND_UNWINDER_H */
