/*
 * One step by libunwind, for the host's architecture. It accepts hand-written tables that libdw
 * refuses, such as one that changes the offset of a CFA that was last given by an expression.
 */
#ifndef FAULTLINE_UNWIND_FALLBACK_H
#define FAULTLINE_UNWIND_FALLBACK_H

#include "binary/image.h"
#include "unwind/state.h"

enum fallback_result {
	FALLBACK_STEPPED,
	FALLBACK_FAILED,
	FALLBACK_NO_TABLE, /* for this instruction, whatever the registers */
};

struct fallback *fallback__new(void);
void fallback__delete(struct fallback *fallback);

/* @offset is the place of state->ip in @image. */
enum fallback_result fallback__step(struct fallback *fallback, const struct image *image,
				    u64 offset, struct unwind_state *state);

#endif /* FAULTLINE_UNWIND_FALLBACK_H */
