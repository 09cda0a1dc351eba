/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A history holds the latest records of a run, within a time and a size. Those that grow too old are
 * applied to a model of the machine, so that it can describe what was there before the oldest.
 */
#ifndef FAULTLINE_WATCH_HISTORY_H
#define FAULTLINE_WATCH_HISTORY_H

#include "process/machine.h"

struct history;

struct history *history__new(struct recording *recording, u64 keep_ns, u64 most_bytes,
			     struct notes *notes);
void history__delete(struct history *history);

void history__add(struct history *history, const struct record *record);

/* Drops what is too old by @now, and notes the counts among the recording's facts. */
void history__advance(struct history *history, u64 now);

u64 history__size(const struct history *history);

/* Returns the time from which it has every record. */
u64 history__start(const struct history *history);

/* Returns what a fact that counts up had reached by @time, as near as it was noted. */
u64 history__count_at(const struct history *history, const char *fact, u64 time);
bool history__is_count(const char *fact);

/* Calls @take with runs of whole records, the oldest first. */
void history__replay(const struct history *history,
		     void (*take)(void *context, const void *records, size_t size), void *context);

/* Returns the machine as it was at history__start(). */
struct machine *history__machine(struct history *history);

#endif /* FAULTLINE_WATCH_HISTORY_H */
