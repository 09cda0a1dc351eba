/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the bytes that the AUX areas gave to the recording. */
#ifndef FAULTLINE_CAPTURE_AUX_WRITER_H
#define FAULTLINE_CAPTURE_AUX_WRITER_H

#include "capture/ring/ring_set.h"
#include "perfdata/branch_trace.h"
#include "perfdata/writer.h"
#include "request/trace_pmu.h"

struct aux_writer {
	struct writer *writer;
	const struct trace_plan *plan;
	struct ring_set *rings;
	struct time_conversion time;
	u64 latest; /* of the records */
	struct branch_queues queues;
	struct out scratch,
		packets; /* the latter are those of the record that is coming in pieces */
	VEC(u64) heads; /* by ring: where its last snapshot ended */
	u64 branches; /* with the marks of gaps */
	u64 truncations, snapshots;
};

/* After writer__start(), and before any record. */
int aux_writer__start(struct aux_writer *aux, struct writer *writer, const struct trace_plan *plan,
		      struct ring_set *rings, struct error *err);

/* Does nothing to all zeroes. */
void aux_writer__exit(struct aux_writer *aux);

/* Takes a record of any type. A PERF_RECORD_AUX must come from aux_area__empty(). */
int aux_writer__add(struct aux_writer *aux, const struct record *record, struct error *err);

/* Saves what the areas now hold. With @goes_on, the tracers are switched on again afterwards. */
int aux_writer__take_snapshot(struct aux_writer *aux, bool goes_on, struct error *err);

#endif /* FAULTLINE_CAPTURE_AUX_WRITER_H */
