/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Joins deferred user callchains to their samples. Linux may end a sample's chain with a cookie and
 * send the user frames later, when the thread leaves the kernel. Until then the sample waits here,
 * with every record after it, so that the order holds.
 */
#ifndef FAULTLINE_PERFDATA_DEFERRED_H
#define FAULTLINE_PERFDATA_DEFERRED_H

#include "event/sample.h"

struct deferred *deferred__new(void);
void deferred__delete(struct deferred *deferred);

/* Takes the next record in time order. False if it need not wait, and stays the caller's. */
bool deferred__hold(struct deferred *deferred, const struct record *record);

/*
 * The oldest record, if it is ready; it holds until the next call. With @force, or when too much
 * is waiting, a sample goes without its user frames.
 */
bool deferred__next(struct deferred *deferred, bool force, struct record *record);

/* Whether an event's samples may need this at all. */
bool deferred__is_used(const struct events *events);

#endif /* FAULTLINE_PERFDATA_DEFERRED_H */
