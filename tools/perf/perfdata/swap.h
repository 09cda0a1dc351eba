/* SPDX-License-Identifier: GPL-2.0-only */
/* Brings what a machine of the other byte order wrote into ours. */
#ifndef FAULTLINE_PERFDATA_SWAP_H
#define FAULTLINE_PERFDATA_SWAP_H

#include "event/record.h"

/* Takes all of @bytes as an attr of that size, in either byte order: widened with zeroes, or cut. */
void attr__read(struct perf_event_attr *attr, struct cursor bytes);

/*
 * Swaps a whole record in place, header included. Raw sample data stays as it is, since the
 * tracing data gives its order; so do the bodies of perf's own records.
 */
void record__swap(struct perf_event_header *header, const struct events *events);

#endif /* FAULTLINE_PERFDATA_SWAP_H */
