/* SPDX-License-Identifier: GPL-2.0-only */
/* PMUs that trace control flow, rather than count or sample it. */
#ifndef FAULTLINE_REQUEST_TRACE_PMU_H
#define FAULTLINE_REQUEST_TRACE_PMU_H

#include "base/notes.h"
#include "host/target.h"
#include "perfdata/recording.h"
#include "request/pmu.h"

/* The one tracing event of a recording. All zeroes if it has none. */
struct trace_plan {
	/* The options fill these in. */
	bool is_snapshot; /* the tracer overwrites its area, which is saved only on request */
	bool snapshot_on_exit;
	u64 snapshot_size; /* 0 for all of the area */
	u64 aux_pages; /* for each CPU; trace_plan__make() may replace 0 with a default */

	const struct trace_pmu *trace_pmu;
	struct event *event;
	bool uses_aux;
	struct trace_metadata metadata;
};

/* All that sysfs does not say about one. */
struct trace_pmu {
	const char *pmu; /* a glob */
	const char *option; /* the word of its own that a filter may hold, before a number */
	const char *sample_sink; /* the sink that gives samples and needs no AUX area */
	const char
		*missing_metadata; /* what a decoder needs and we do not write; NULL if nothing */
	bool steps_tasks; /* it follows tasks through user mode, and cannot watch a CPU */

	/* The rest are for tracers that write packets, and not the branches themselves. */
	bool counts_bytes; /* in a snapshot too, the head of its area is all that it has written */
	/* Sets what perf does before the event's own terms. */
	void (*set_defaults)(const struct pmu *pmu, struct perf_event_attr *attr);
	/* Completes the attr, and fills in the plan's metadata but for the conversion of times. */
	int (*describe)(struct trace_plan *plan, const struct pmu *pmu, const char *filter,
			const struct target *target, struct error *err);
};

extern const struct trace_pmu intel_pt_pmu, coresight_pmu;

/* NULL for a PMU that is none. */
const struct trace_pmu *trace_pmu__find(const char *pmu);

/* Takes the value of -S: an `e` for a snapshot on exit, a size, both, or NULL. */
int trace_plan__parse_snapshot(void *plan, const char *text, struct error *err);

/*
 * After sampling__apply(): finds the tracing event, and has it record its trace and no more. @has_clock
 * says that the user has chosen one.
 */
int trace_plan__make(struct trace_plan *plan, struct requests *requests,
		     const struct target *target, bool has_clock, struct notes *notes,
		     struct error *err);
void trace_plan__exit(struct trace_plan *plan);

/* Refuses a trace that cannot be recorded, and notes any other in @recording. */
int trace_plan__commit(const struct trace_plan *plan, const struct target *target,
		       struct recording *recording, struct error *err);

#endif /* FAULTLINE_REQUEST_TRACE_PMU_H */
