/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the bytes that an AUX area gave to the recording. */
#ifndef FAULTLINE_CAPTURE_AUX_WRITER_H
#define FAULTLINE_CAPTURE_AUX_WRITER_H

#include "perfdata/branch_trace.h"
#include "perfdata/writer.h"

struct aux_writer {
	struct writer *writer;
	struct branch_queues queues;
	struct out scratch;
	u64 branches; /* with the marks of gaps */
	u64 truncations;
};

/* After writer__start(), and before any record. */
int aux_writer__start(struct aux_writer *aux, struct writer *writer, u32 pmu_type,
		      struct error *err);

/* Does nothing to all zeroes. */
void aux_writer__exit(struct aux_writer *aux);

/* Takes a record of any type. A PERF_RECORD_AUX must come from aux_area__empty(). */
int aux_writer__add(struct aux_writer *aux, const struct record *record, struct error *err);

#endif /* FAULTLINE_CAPTURE_AUX_WRITER_H */
