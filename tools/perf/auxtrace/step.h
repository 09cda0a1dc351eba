/* SPDX-License-Identifier: GPL-2.0-only */
/* A step is one thing that a trace says has happened. */
#ifndef FAULTLINE_AUXTRACE_STEP_H
#define FAULTLINE_AUXTRACE_STEP_H

#include "arch/branch_kind.h"

enum step_type {
	STEP_TIME, /* nothing but its time */
	STEP_BRANCH,
	STEP_INSTRUCTIONS,
	STEP_GAP,
};

/* The values are perf's codes for these errors. */
enum gap_reason {
	GAP_BAD_PACKET = 3,
	GAP_NO_CODE = 5,
	GAP_MISMATCH = 6,
	GAP_OVERFLOW = 7,
	GAP_LOST = 8,
	GAP_ENDLESS_LOOP = 10,
	GAP_REASONS
};

struct trace_step {
	u8 type; /* an enum step_type */
	u8 kind; /* of a branch, an enum branch_kind; of a gap, an enum gap_reason */
	bool ends_trace; /* the trace stops with this branch, so @to may be 0 */
	u8 size; /* of each instruction, or 0 for Thumb code; of a branch's, if that is known */
	s32 tid, cpu; /* -1 unless the trace itself says */
	u64 time; /* 0 unless the trace has times */
	u64 from, to; /* instructions lie from the first up to the second; a gap is at the first */
};

const char *gap_reason__text(enum gap_reason reason);

#endif /* FAULTLINE_AUXTRACE_STEP_H */
