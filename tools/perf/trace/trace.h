/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints system calls and page faults as they end. A call that other lines come in the middle of is
 * printed in two parts, so a fault in kernel mode stands inside the call that took it.
 */
#ifndef FAULTLINE_TRACE_TRACE_H
#define FAULTLINE_TRACE_TRACE_H

#include "faults/source/meter.h"
#include "trace/syscall_choice.h"
#include "trace/lines.h"

struct trace_printer_options {
	struct trace_lines lines;
	bool minor, major;
	const struct syscall_choice *syscalls; /* resolved; NULL for none */
	const struct arch *arch;
	bool only_failures;
	u64 threshold_ns;
	bool stacks;
	bool no_lines, summary, errno_summary;
	u64 max_events; /* 0 for all */
	s32 hidden_pid; /* 0 for none */
};

/* Reads all the records of the resolver in @options->lines. @faults is NULL if none are wanted. */
int trace_printer__run(const struct trace_printer_options *options, const struct events *events,
		       struct fault_meter *faults, struct notes *notes, struct error *err);

#endif /* FAULTLINE_TRACE_TRACE_H */
