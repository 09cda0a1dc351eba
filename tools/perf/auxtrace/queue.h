/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A queue is the bytes that one AUX area has had, on one CPU or for one thread. They form segments, each
 * of which can be decoded without the one before.
 */
#ifndef FAULTLINE_AUXTRACE_QUEUE_H
#define FAULTLINE_AUXTRACE_QUEUE_H

#include "perfdata/recording.h"

/* This is the due time of what must wait for its thread's exit, or for the end. */
#define DUE_LAST U64_MAX

/* A span is a run of bytes in the file. A segment has the properties of its first. */
struct trace_span {
	u64 file_offset, size;
	const u8 *bytes; /* or NULL, if they are in the file */
	bool continues; /* it is in the same segment as the span before */
	bool follows_loss;
	u64 due; /* when the segment ended, for a trace that has no times of its own */
	u64 reference, flags; /* its chunk's and its fragment's */
	s32 pid, tid; /* -1 if unknown */
};

struct trace_queue {
	int fd;
	s32 cpu, tid; /* one of them is -1 */
	VEC(struct trace_span) spans;
	size_t first,
		at; /* the span that the segment starts with, and the one that is being read */
	u64 used; /* of that span */
	bool is_open;
};

struct trace_queues {
	struct trace_queue *items;
	size_t count, capacity;
};

struct queue_plan {
	bool is_snapshot;
	/* If not NULL, the bytes are cut into their fragments, and this says which of those start a segment. */
	bool (*starts_segment)(const u8 *bytes, size_t size);
};

void trace_queues__init(struct trace_queues *queues, const struct recording *recording,
			const struct queue_plan *plan);
void trace_queues__exit(struct trace_queues *queues);

/* Goes to the start of the next segment, and returns its first span; or NULL. */
const struct trace_span *trace_queue__open_next(struct trace_queue *queue);
void trace_queue__rewind_segment(struct trace_queue *queue);

/* Returns fewer than @size bytes only at the end of the segment. */
size_t trace_queue__read(struct trace_queue *queue, u8 *bytes, size_t size);

#endif /* FAULTLINE_AUXTRACE_QUEUE_H */
