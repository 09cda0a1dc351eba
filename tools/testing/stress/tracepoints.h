/* SPDX-License-Identifier: GPL-2.0-only */
/* The series' tracepoints, and filters that suit them. */
#ifndef STRESS_TRACEPOINTS_H
#define STRESS_TRACEPOINTS_H

#include <stdbool.h>

#define FAULT_ENTRY "exceptions/page_fault_entry"
#define FAULT_EXIT "exceptions/page_fault_exit"
#define FAULT_TIME "exceptions/page_fault_time"
#define INCIDENT "exceptions/memory_incident"

struct tracepoint {
	const char *name;
	bool has_duration;
	bool has_cause;
};

const struct tracepoint *any_tracepoint(void);
const char *tracepoint__any_filter(const struct tracepoint *tracepoint);

#endif /* STRESS_TRACEPOINTS_H */
