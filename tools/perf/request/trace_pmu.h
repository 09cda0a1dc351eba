/* SPDX-License-Identifier: GPL-2.0-only */
/* PMUs that trace control flow, rather than count or sample it. */
#ifndef FAULTLINE_REQUEST_TRACE_PMU_H
#define FAULTLINE_REQUEST_TRACE_PMU_H

#include "base/notes.h"
#include "request/request.h"
#include "host/target.h"
#include "perfdata/recording.h"

/* All that sysfs does not say about one. */
struct trace_pmu {
	const char *pmu; /* a glob */
	const char *option; /* the word of its own that a filter may hold, before a number */
	const char *sample_sink; /* the sink that gives samples and needs no AUX area */
	const char
		*missing_metadata; /* what a decoder needs and we do not write; NULL if nothing */
	bool steps_tasks; /* it follows tasks through user mode, and cannot watch a CPU */
};

/* NULL for a PMU that is none. */
const struct trace_pmu *trace_pmu__find(const char *pmu);

/* The one tracing event of a recording. All zeroes if it has none. */
struct trace_plan {
	const struct trace_pmu *trace_pmu;
	struct event *event;
	bool uses_aux;
};

/* After sampling__apply(): finds the tracing event, and has it record each branch and no more. */
int trace_plan__make(struct trace_plan *plan, struct requests *requests, struct notes *notes,
		     struct error *err);

/* Refuses a trace that cannot be recorded, and notes any other in @recording. */
int trace_plan__commit(const struct trace_plan *plan, const struct target *target,
		       struct recording *recording, struct error *err);

#endif /* FAULTLINE_REQUEST_TRACE_PMU_H */
