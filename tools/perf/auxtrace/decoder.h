/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A decoder turns the segments of one queue into steps. Each format of trace is a table of operations in a
 * file of its own, and no other code asks which of them it has.
 */
#ifndef FAULTLINE_AUXTRACE_DECODER_H
#define FAULTLINE_AUXTRACE_DECODER_H

#include "auxtrace/queue.h"
#include "auxtrace/step.h"
#include "base/library.h"
#include "base/out.h"

struct trace_steps {
	struct trace_step *items;
	size_t count, capacity;
};

/* This is what a format makes of a recording's metadata. */
struct trace_setup {
	struct event *tracer;
	bool has_times;
	bool is_snapshot;
	bool counts_instructions; /* it can tell of every one, and its branches are a new event */
};

struct decoder_context {
	const struct recording *recording;
	const struct trace_setup *setup;
	struct trace_queue *queue;
	bool wants_instructions;

	/*
	 * Returns the code from @address on, as thread @tid sees it, or for -1 the queue's own thread. It is
	 * empty if that code cannot be had, and it holds until decode() returns.
	 */
	struct cursor (*code_at)(struct decoder_context *context, s32 tid, u64 address);

	/* All the queues' decoders share this, for what they learn about code. It starts as zeroes. */
	struct table *blocks;
};

struct trace_decoder {
	const char *name;
	enum library_id library; /* or LIBRARY_COUNT, if it needs none */
	bool comes_in_order; /* the reader adds each chunk to the index before the records of its time */

	/* Returns false if the metadata is not what this decoder knows. */
	bool (*recognise)(const struct recording *recording, struct trace_setup *setup);
	/* See struct queue_plan. It is not used for a trace with times if @times_suffice. */
	bool (*starts_segment)(const u8 *bytes, size_t size);
	bool times_suffice;

	/* @context outlives the state that this returns. It is NULL if the library has failed. */
	void *(*create)(struct decoder_context *context);
	void (*destroy)(void *state);
	void (*open_segment)(void *state, const struct trace_span *first);

	/*
	 * Adds some steps, and returns false once the segment has ended. After a step that moves the time on,
	 * it returns before it reads any more code, since the mappings may be about to change.
	 */
	bool (*decode)(void *state, struct trace_steps *steps);

	/* Prints the packets of the open segment, as `perf report -D` does. It may be NULL. */
	void (*dump)(void *state, struct out *out, const struct trace_chunk *chunk);
};

/* Without its library, a decoder has only its name and that library. */
extern const struct trace_decoder bts_decoder, intel_pt_decoder, coresight_decoder;

/* A call of decode() should stop at about this many steps. */
#define STEP_BATCH 256

static inline struct event *recording__event_of_pmu(const struct recording *recording, u64 type)
{
	vec__for_each(&recording->events.list, event) {
		if ((*event)->attr.type == type)
			return *event;
	}
	return NULL;
}

#endif /* FAULTLINE_AUXTRACE_DECODER_H */
