/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses samples by thread, place and time, as perf's --comms, --dsos, --time and the like do. */
#ifndef FAULTLINE_AGGREGATE_FILTER_H
#define FAULTLINE_AGGREGATE_FILTER_H

#include "resolve/resolver.h"

/* As typed; NULL lets everything through. In a list of names, file://PATH gives one a line. */
struct filter_options {
	const char *comms, *dsos, *symbols;
	const char *pids, *tids;
	const char *cpus;
	const char *times;
	const char *contexts;
};

struct filter *filter__new(const struct filter_options *options, struct resolver *resolver,
			   const struct recording *recording, struct error *err);
void filter__delete(struct filter *filter);

/* By time and CPU, for a record of any type. perf leaves what fails here out of every total. */
bool filter__covers(const struct filter *filter, const struct record *record);

/* By comm, pid and tid. */
bool filter__accepts_thread(struct filter *filter, const struct thread *thread);

/* By dso and symbol. */
bool filter__accepts_frame(struct filter *filter, u32 frame);

/* By a sample's innermost context. This ends the life of the last chain. */
bool filter__accepts_context(struct filter *filter, const struct item *item);

/* All four, for a sample. */
bool filter__accepts(struct filter *filter, const struct item *item);

/* Call it when frames get new numbers. */
void filter__forget_frames(struct filter *filter);

#endif /* FAULTLINE_AGGREGATE_FILTER_H */
