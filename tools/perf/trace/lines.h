/* SPDX-License-Identifier: GPL-2.0-only */
/* What all the lines of `trace` have in common, in the format of `perf trace`. */
#ifndef FAULTLINE_TRACE_LINES_H
#define FAULTLINE_TRACE_LINES_H

#include "base/out.h"
#include "faults/source/fault.h"
#include "resolve/resolver.h"

/* For a time or a duration that is not known. */
#define TRACE_UNKNOWN U64_MAX

struct trace_lines {
	/* From the options. */
	bool no_comm;
	bool full_time; /* the clock's own, not counted from the first line */

	struct out *out;
	struct resolver *resolver;
	bool has_begun;
	u64 first_time;
};

/* Prints the time, the duration and the thread. Gives the columns that they took. */
size_t trace_lines__begin(struct trace_lines *lines, u64 time, u64 duration_ns, const char *comm,
			  s32 tid);

/* Prints a fault as `perf trace -F` does. */
void trace_lines__fault(struct trace_lines *lines, const struct fault *fault);

/* Prints a line for each frame of a stack. */
void trace_lines__stack(struct trace_lines *lines, u32 id);

#endif /* FAULTLINE_TRACE_LINES_H */
