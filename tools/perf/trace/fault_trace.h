/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints a fault in the line format of `perf trace -F`. */
#ifndef FAULTLINE_TRACE_FAULT_TRACE_H
#define FAULTLINE_TRACE_FAULT_TRACE_H

#include "faults/source/meter.h"
#include "trace/lines.h"

void fault_trace__print(struct trace_lines *lines, const struct fault *fault);

/* Says what the lines leave out. */
void fault_trace__note_missing(const struct fault_coverage *coverage, struct notes *notes);

#endif /* FAULTLINE_TRACE_FAULT_TRACE_H */
