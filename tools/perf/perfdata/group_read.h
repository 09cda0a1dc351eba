/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Takes apart a sample that read counters, as `-e '{a,b}:S'` gives: into one sample for each
 * counter that moved, with the difference as its period.
 */
#ifndef FAULTLINE_PERFDATA_GROUP_READ_H
#define FAULTLINE_PERFDATA_GROUP_READ_H

#include "event/sample.h"

struct group_read {
	const struct events *events;
	struct table last_values;
	struct record record; /* without a header when there is none to take apart */
	struct sample sample;
	u64 index;
};

void group_read__init(struct group_read *group, const struct events *events);
void group_read__exit(struct group_read *group);

/* False if @record is no such sample. Otherwise it must hold until group_read__next() is false. */
bool group_read__start(struct group_read *group, const struct record *record);
bool group_read__next(struct group_read *group, struct record *record);

#endif /* FAULTLINE_PERFDATA_GROUP_READ_H */
