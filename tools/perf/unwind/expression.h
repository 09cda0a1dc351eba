/* DWARF expressions, as far as call-frame information may use them. */
#ifndef FAULTLINE_UNWIND_EXPRESSION_H
#define FAULTLINE_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>

#include "unwind/state.h"

/* Gives the value on top at the end. False if it is malformed, endless, or needs what is unknown. */
bool expression__evaluate(const Dwarf_Op *ops, size_t count, struct unwind_state *state, u64 cfa,
			  u64 *result);

#endif /* FAULTLINE_UNWIND_EXPRESSION_H */
