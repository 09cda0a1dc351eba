/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The index says where a recording has the pieces of its trace. A piece can be stored long after the
 * records of its time, so those of a hardware trace are all found before any record is read.
 */
#ifndef FAULTLINE_PERFDATA_TRACE_INDEX_H
#define FAULTLINE_PERFDATA_TRACE_INDEX_H

#include "perfdata/trace_metadata.h"

/* A chunk is the bytes that follow an AUXTRACE record, with up to 7 of padding. */
struct trace_chunk {
	u64 size;
	u64 offset; /* among all the bytes that its AUX area has had */
	u64 reference; /* the CPU's counter when it was read; for a chunk of branches, its time */
	u32 area; /* the number of that area */
	s32 tid, cpu;
	s32 pid; /* perf reserves this word, and only a chunk of branches uses it */

	u64 file_offset;
	u8 *bytes; /* a chunk of branches has these instead, until they are decoded */
};

/* A fragment is what a PERF_RECORD_AUX tells of: the bytes written from a start to a stop of the tracer. */
struct trace_fragment {
	u64 offset, size, flags;
	u64 time; /* of its end, or 0 */
	s32 pid, tid, cpu;
};

/* With this, a CoreSight driver says which ID a CPU has in the trace. */
struct trace_hardware_id {
	s32 cpu;
	u64 value;
};

struct trace_index {
	struct trace_metadata metadata;
	VEC(struct trace_chunk) chunks;
	VEC(struct trace_fragment) fragments;
	VEC(struct trace_hardware_id) hardware_ids;
};

void trace_index__exit(struct trace_index *index);

/*
 * Goes through the records from @offset to @end in @fd. It stops early if they have no metadata before
 * their first sample, or if the trace is of branches, whose chunks are taken as they come.
 */
void trace_index__scan(struct trace_index *index, const struct events *events, bool swapped, int fd,
		       u64 offset, u64 end);

/* Takes an AUXTRACE record. */
struct trace_chunk trace_chunk__read(const struct record *record, bool swapped);

/* Builds one, which @chunk->size bytes must follow. */
void trace_chunk__put_record(struct out *out, const struct trace_chunk *chunk);

#define TRACE_CHUNK_RECORD_SIZE 48

#endif /* FAULTLINE_PERFDATA_TRACE_INDEX_H */
