/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the samples that are branches, either one by one or as an indented trace of calls. */
#ifndef FAULTLINE_SCRIPT_BRANCHES_H
#define FAULTLINE_SCRIPT_BRANCHES_H

#include "resolve/branch.h"
#include "script/frames.h"

/* The width of the field that names the kind of a branch. */
#define FLAGS_WIDTH 24

/*
 * Follows how deep each thread is in its calls. Filters and gaps hide returns, so the depth is
 * corrected whenever a thread turns up in a function that is waiting for a call to end.
 */
struct call_depths {
	struct resolver *resolver;
	struct table threads;
};

void call_depths__init(struct call_depths *depths, struct resolver *resolver);
void call_depths__exit(struct call_depths *depths);

/* Takes a thread's next branch and returns its depth. A call and its return get the same. */
size_t call_depths__follow(struct call_depths *depths, s32 tid, const struct branch *branch);

/* Forgets the calls of a thread that has exited or called exec. */
void call_depths__forget(struct call_depths *depths, s32 tid);

/* Prints "KIND FROM => TO", as far as the fields of @frames ask for it. */
void branch__print(struct out *out, struct script_frames *frames, const struct item *item,
		   const struct branch *branch, bool with_target);

/* Returns true for calls, returns, and the two ends of a gap in the trace. */
bool branch__is_in_call_trace(const struct branch *branch);

/* Prints "KIND FUNCTION (BINARY)" for the function entered or left, indented by @depth. */
void branch__print_call(struct out *out, struct script_frames *frames, const struct item *item,
			const struct branch *branch, size_t depth);

#endif /* FAULTLINE_SCRIPT_BRANCHES_H */
