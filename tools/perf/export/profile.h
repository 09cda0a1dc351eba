/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile is what every export is made from: one series of an aggregator's sums, with their threads,
 * and their stacks as lists of named functions.
 */
#ifndef FAULTLINE_EXPORT_PROFILE_H
#define FAULTLINE_EXPORT_PROFILE_H

#include "aggregate/aggregator.h"

/* A function is one name in one binary. All of a binary's code that has no symbol is one. */
struct named_function {
	const char *name; /* safe to print; equal names have one address */
	struct binary *binary; /* or NULL */
	bool in_kernel;
};

struct call {
	struct site *site; /* NULL for the mark of a truncated stack */
	u32 function;
};

struct profile_sum {
	const char *comm;
	s32 pid, tid;
	const union key_value *labels; /* a text for each of the measure's own keys */
	u32 frame, stack;
	bool truncated;
	struct weight weight;
};

struct profile {
	const struct measure *measure;
	const struct recording *recording;
	const struct event *event; /* NULL if the observations are not one event's records */
	u32 series;
	const char *filter; /* as it was typed, or NULL */
	struct resolver *resolver;
	struct sites *sites;
	bool inlines; /* inlined functions are calls of their own, and sites have lines */
	bool with_command_line; /* the user has asked for it, though it may hold secrets */
	bool has_estimates; /* some stacks are estimates */
	bool by_count; /* the user wants observations counted, not weighed */

	VEC(struct profile_sum) sums; /* in the order of arrival */
	struct moment *moments; /* the aggregator's */
	size_t moment_count;
	struct weight total;
	u64 first_time, last_time;

	VEC(struct named_function) functions; /* those met so far */
	VEC(struct call) calls; /* of the last sum that was walked, outermost first */
	VEC(u32) frames;
	VEC(u32) by_site; /* a function plus one; 0 until it is known */
	struct table by_name;
	struct out scratch;
};

/* Returns the options that a profile's aggregator needs. The caller may add a filter. */
struct aggregator_options profile__aggregation(bool inlines);

/* The aggregator must have reached its end, and must outlive the profile. */
void profile__init(struct profile *profile, struct aggregator *aggregator, u32 series,
		   bool by_count);
void profile__exit(struct profile *profile);

/* Fills in @profile->calls. The last is where the sum's own code is, so there is at least one. */
void profile__walk(struct profile *profile, const struct profile_sum *sum);

/* Makes text from outside safe to print. The result lives as long as the aggregator. */
const char *profile__text(struct profile *profile, const char *text);

/* Returns a call's line and sets *@file. They are 0 and NULL if they are unknown or not wanted. */
u32 profile__line(struct profile *profile, const struct call *call, const char **file);

/* Says what the values are: "fault time", "faults", or the event's name. */
const char *profile__title(struct profile *profile);

/* The same, followed by the filter if there is one. */
const char *profile__full_title(struct profile *profile);

bool profile__period_is_time(const struct profile *profile);

/* Returns the number that stands for @weight in a format that has room for only one. */
static inline u64 profile__value(const struct profile *profile, struct weight weight)
{
	return profile->by_count ? weight.samples : weight.period;
}

static inline bool profile__value_is_time(const struct profile *profile)
{
	return !profile->by_count && profile__period_is_time(profile);
}

/* Returns when the profile starts, in ns since 1970, going by the file's date; 0 for a pipe. */
u64 profile__start_date(const struct profile *profile);

#endif /* FAULTLINE_EXPORT_PROFILE_H */
