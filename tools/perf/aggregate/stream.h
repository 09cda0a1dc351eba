/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stream gives the observations that an aggregator adds up. The samples of a recording are one
 * stream, and its timed faults are another. Code above this interface treats both alike, and asks the
 * stream's measure where their words or units differ.
 */
#ifndef FAULTLINE_AGGREGATE_STREAM_H
#define FAULTLINE_AGGREGATE_STREAM_H

#include "resolve/resolver.h"

struct fault;
struct sort_key;

/* An observation is one thing that happened to a thread. It holds until the stream's next. */
struct observation {
	const struct thread *thread;
	u64 time, weight;
	u32 series; /* the index of its event among those of the stream */
	bool in_kernel;
	u8 part; /* which part of it this is, if the stream splits it; the meaning is the stream's */
	bool continues; /* an earlier part of it has been given, so a total does not count it again */

	/* The aggregator finds these itself if there is an @item, and only if it needs them. */
	u32 frame, stack;
	bool truncated; /* the outer frames of the stack are missing */

	const struct item *item; /* its record, or NULL */
	const struct fault *fault; /* its fault, or NULL */

	/* Where a sample's branches are counted, this is one of them. @frame is then its target. */
	const struct sample_branch *branch;
	u32 from_frame;
};

/* A measure says what kind of thing a stream's observations are. */
struct measure {
	const char *counted; /* a plural, such as "samples" */
	const char *count_header, *weight_header;
	bool is_duration; /* each weight is the nanoseconds that the observation lasted */
	bool has_records; /* each observation has an item */
	const struct sort_key *keys; /* the sort keys that only these observations have */
	size_t key_count;
	size_t label_count; /* so many of the first of those label the samples of an export */
};

enum stream_step {
	STREAM_END,
	STREAM_OBSERVATION,
	STREAM_IDLE, /* a live stream is about to wait, so this is the time to show something */
};

struct stream {
	const struct measure *measure;
	struct resolver *resolver;
	const struct recording *recording;
	const struct events *events; /* there is one for each series of observations */
	u64 lost; /* how many are missing so far */
	u64 estimated; /* how many have stacks that are estimates; it is known at the end */
	bool in_parts; /* the aggregator sets this if one of its keys needs observations split */

	/* Returns an enum stream_step, or -1. */
	int (*next)(struct stream *stream, struct observation *observation, struct error *err);
	/* Tells the user what was lost. With @remedy, it may go on to say what to do. */
	void (*note_losses)(const struct stream *stream, struct notes *notes, bool remedy);
	void (*close)(struct stream *stream);
	/* This is NULL, or a filter by what only this stream knows. */
	bool (*accepts)(const struct stream *stream, const struct observation *observation);

	/* For a run without end. Either may be NULL, and both are for when the stream is idle. */
	void (*flush)(struct stream *stream); /* next() gives all that is held back, then idles */
	void (*forget)(struct stream *stream); /* resolver__sweep() is about to be called */
};

extern const struct measure sample_measure;

/*
 * Gives the samples of the event @only, or those of all events if that is NULL. The events that count
 * one thing on different kinds of core are one, unless @keeps_cores_apart.
 */
struct stream *sample_stream__new(struct resolver *resolver, const struct recording *recording,
				  const struct event *only, bool keeps_cores_apart);

static inline struct observation observation__of_sample(const struct item *item)
{
	return (struct observation){
		.thread = item->thread,
		.time = item->record.time,
		.weight = item->sample.period,
		.series = item->record.event->index,
		.in_kernel = record__cpumode(&item->record) == PERF_RECORD_MISC_KERNEL,
		.item = item,
	};
}

#endif /* FAULTLINE_AGGREGATE_STREAM_H */
