/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The event that reports mappings and threads. It has a ring of its own, so that a storm of samples
 * cannot cost a record that later samples need for their names. It is not one of the recording's
 * events: its records go under the event that asked for them.
 */
#ifndef FAULTLINE_CAPTURE_SIDEBAND_H
#define FAULTLINE_CAPTURE_SIDEBAND_H

#include "capture/open/counters.h"

/* The fields that the records other than samples carry too. */
#define SAMPLE_ID_FIELDS                                                               \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct sideband {
	struct events events;
	struct requests requests;
	struct counters counters;
	struct event *owner; /* in the recording */
};

/* Takes the bits that ask for these records out of @events, so that they can be opened without. */
void sideband__init(struct sideband *sideband, struct events *events);

/* Gives the bits back, as the kernel accepted them. */
void sideband__restore(struct sideband *sideband);

int sideband__open(struct sideband *sideband, struct events *events, const struct target *target,
		   s32 command_pid, u32 wakeup_bytes, struct notes *notes, struct error *err);

/* Also has the context switches of our own threads reported, on those of @cpus where that works. */
void sideband__watch_self(struct sideband *sideband, struct events *events,
			  const struct id_list *cpus);

void sideband__exit(struct sideband *sideband);

#endif /* FAULTLINE_CAPTURE_SIDEBAND_H */
