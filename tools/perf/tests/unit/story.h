/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a recording record by record, writes it to a file, and reads it back as a profile. */
#ifndef FAULTLINE_TESTS_UNIT_STORY_H
#define FAULTLINE_TESTS_UNIT_STORY_H

#include "event/encode.h"
#include "resolve/resolver.h"

struct story {
	struct recording recording;
	struct out records;
	struct record stamp; /* for the next record; each moves the time on by a millisecond */
	struct resolver_options options;

	/* After story__open(). */
	struct notes notes;
	char *said; /* the notes, after story__notes() */
	size_t said_size;
	struct source *source;
	struct resolver *resolver;
	struct item item;
};

void story__init(struct story *story);
void story__exit(struct story *story);

/* Samples hold the thread, time, CPU, IP and period, and @attr's own fields. It becomes current. */
struct event *story__event(struct story *story, const char *name, struct perf_event_attr attr);
void story__use_event(struct story *story, const struct event *event);

/* The records that follow are of this thread. */
void story__thread(struct story *story, s32 pid, s32 tid);

void story__comm(struct story *story, const char *name, bool exec);
void story__map(struct story *story, u16 cpumode, const char *name, u64 start, u64 length,
		u32 prot);
void story__fork(struct story *story, s32 pid, s32 tid, u16 misc);
void story__end_thread(struct story *story);
void story__sample(struct story *story, u16 cpumode, struct sample sample);

void story__open(struct story *story);

/* Steps to the next sample. NULL after the last. */
const struct item *story__next_sample(struct story *story);

const char *story__notes(struct story *story);

#endif /* FAULTLINE_TESTS_UNIT_STORY_H */
