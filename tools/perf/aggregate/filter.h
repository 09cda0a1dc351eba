/* SPDX-License-Identifier: GPL-2.0-only */
/* A filter chooses observations by thread, place and time, as perf's --comms, --dsos, --time and the like do. */
#ifndef FAULTLINE_AGGREGATE_FILTER_H
#define FAULTLINE_AGGREGATE_FILTER_H

#include "aggregate/stream.h"

/* These are as typed, and NULL lets all through. In a list, file://PATH stands for its lines. */
struct filter_options {
	const char *comms, *dsos, *symbols;
	const char *pids, *tids;
	const char *cpus;
	const char *times;
	const char *contexts;
	const char *causes; /* the filter leaves this one to the stream of faults */
};

/* Returns the options as they would be typed, to be freed; or NULL if they let all through. */
char *filter_options__describe(const struct filter_options *options);

struct filter *filter__new(const struct filter_options *options, struct resolver *resolver,
			   const struct recording *recording, struct error *err);
void filter__delete(struct filter *filter);

/* This goes by time and CPU. perf leaves what fails here out of every total. */
bool filter__covers(const struct filter *filter, const struct observation *observation);

/* Returns how much of the @length ns from @start on is covered. */
u64 filter__covered_ns(const struct filter *filter, u64 start, u64 length);

/* This goes by comm, pid, tid and the innermost context. It ends the life of the last chain. */
bool filter__accepts_thread(struct filter *filter, const struct observation *observation);

/* This goes by dso and symbol. */
bool filter__accepts_frame(struct filter *filter, u32 frame);

/* This asks all three about a sample. */
bool filter__accepts(struct filter *filter, const struct item *item);

/* Call it when frames get new numbers. */
void filter__forget_frames(struct filter *filter);

#endif /* FAULTLINE_AGGREGATE_FILTER_H */
