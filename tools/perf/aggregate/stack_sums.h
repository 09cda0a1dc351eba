/* SPDX-License-Identifier: GPL-2.0-only */
/* Timed faults, or one event's samples, added up by thread and stack. */
#ifndef FAULTLINE_AGGREGATE_STACK_SUMS_H
#define FAULTLINE_AGGREGATE_STACK_SUMS_H

#include "faults/source/meter.h"
#include "aggregate/weight.h"

struct stack_key {
	const struct event *event; /* NULL for a fault */
	const struct region *region; /* of a fault */
	const char *comm;
	s32 pid, tid;
	u32 frame, stack;
	u32 truncated; /* outer frames are missing */
	u32 cause; /* of a fault */
};

/* A fault's period is its duration. */
struct stack_sum {
	struct stack_key key;
	struct weight weight;
};

/* One sample or fault. */
struct moment {
	u64 time, period;
	u32 sum;
};

struct stack_sums {
	struct fault_sink sink;
	struct resolver *resolver;
	bool keeps_moments; /* memory then grows with the number of samples */
	bool by_count; /* the user wants samples or faults counted, not weighed */

	VEC(struct stack_sum) list; /* in the order of arrival */
	VEC(struct moment) moments;
	struct table positions;
	u64 first_time, last_time;

	/* From stack_sums__keep_event() or stack_sums__settle_faults(). */
	const struct recording *recording;
	const struct event *event; /* NULL for faults */
	struct weight total;
};

void stack_sums__init(struct stack_sums *sums, struct resolver *resolver);
void stack_sums__exit(struct stack_sums *sums);

/* Faults come through @sums->sink. */
void stack_sums__add_sample(struct stack_sums *sums, const struct item *item);

/* One of these ends the adding. The first drops the samples of all other events. */
void stack_sums__keep_event(struct stack_sums *sums, const struct recording *recording,
			    const struct event *event);
void stack_sums__settle_faults(struct stack_sums *sums, const struct recording *recording,
			       const struct fault_coverage *coverage);

bool stack_sums__period_is_time(const struct stack_sums *sums);

/* The number that stands for @weight in a format that has room for one. */
static inline u64 stack_sums__value(const struct stack_sums *sums, struct weight weight)
{
	return sums->by_count ? weight.samples : weight.period;
}

static inline bool stack_sums__value_is_time(const struct stack_sums *sums)
{
	return !sums->by_count && stack_sums__period_is_time(sums);
}

/* When the first sample was taken, in ns since 1970, going by the file's date; 0 for a pipe. */
u64 stack_sums__start_date(const struct stack_sums *sums);

#endif /* FAULTLINE_AGGREGATE_STACK_SUMS_H */
