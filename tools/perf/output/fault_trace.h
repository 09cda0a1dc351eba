/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints each fault as it ends, in the line format of `perf trace -F`. */
#ifndef FAULTLINE_OUTPUT_FAULT_TRACE_H
#define FAULTLINE_OUTPUT_FAULT_TRACE_H

#include "analysis/fault_meter.h"
#include "base/out.h"

struct fault_trace_options {
	bool minor, major;
	bool no_comm;
	bool full_time; /* the clock's own, not counted from the first fault */
	bool stacks;
	u64 max_events; /* 0 for all */
	s32 hidden_pid; /* 0 for none */
};

struct fault_trace {
	struct fault_sink sink;
	struct fault_trace_options options;
	struct out *out;
	struct profile *profile;
	u64 printed, first_time;
};

void fault_trace__init(struct fault_trace *trace, const struct fault_trace_options *options,
		       struct profile *profile, struct out *out);

/* Says what the lines leave out. */
void fault_trace__note_missing(const struct fault_ledger *ledger, struct notes *notes);

#endif /* FAULTLINE_OUTPUT_FAULT_TRACE_H */
