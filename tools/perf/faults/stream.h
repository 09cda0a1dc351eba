/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's timed faults as a stream of observations, each weighed by its duration. Beside the sort
 * keys of threads and code, they have `cause`, `mapping`, `wait` and `finding`.
 */
#ifndef FAULTLINE_FAULTS_STREAM_H
#define FAULTLINE_FAULTS_STREAM_H

#include "aggregate/stream.h"
#include "faults/source/meter.h"

extern const struct measure fault_measure;

/* @meter reads from @resolver, stays the caller's, and must outlive the stream. */
struct stream *fault_stream__new(struct fault_meter *meter, struct resolver *resolver,
				 const struct recording *recording);

/*
 * Has the stream accept only the faults with a cause in @list, as that was typed. A cause may depend on
 * the rest of the run, so this first reads to its end @preview, a second stream of the same recording.
 */
int fault_stream__keep_causes(struct stream *stream, const char *list, struct stream *preview,
			      struct error *err);

#endif /* FAULTLINE_FAULTS_STREAM_H */
