/* SPDX-License-Identifier: GPL-2.0-only */
/* What `script` prints for a sample that is a branch, after who took it and when. */
#ifndef FAULTLINE_SCRIPT_BRANCHES_H
#define FAULTLINE_SCRIPT_BRANCHES_H

#include "script/call_depth.h"
#include "script/frames.h"

/* The width of the field that names the kind of a branch. */
#define FLAGS_WIDTH 24

/* "KIND FROM => TO", as far as the fields of @frames ask for it. */
void branch__print(struct out *out, struct script_frames *frames, const struct item *item,
		   const struct branch *branch);

/* True for calls, returns and the ends of gaps. */
bool branch__is_in_call_trace(const struct branch *branch);

/* "KIND FUNCTION (BINARY)", with the function that is entered or left indented by @depth. */
void branch__print_call(struct out *out, struct script_frames *frames, const struct item *item,
			const struct branch *branch, size_t depth);

#endif /* FAULTLINE_SCRIPT_BRANCHES_H */
