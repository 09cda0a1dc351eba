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

#endif /* FAULTLINE_FAULTS_STREAM_H */
