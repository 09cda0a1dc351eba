/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gets events onto every thread of running processes, once each.
 *
 * A thread that starts while we are at it may have inherited all of its parent's events, some or
 * none. Opening them on it would count it twice in the first case, and not doing so would miss it
 * in the last. If no thread starts, there is no such doubt. If one does, we begin again and put a
 * marker event before and after each thread's events. The markers report context switches, so a
 * new thread shows which of them it has as soon as it runs.
 */
#ifndef FAULTLINE_CAPTURE_OPEN_ATTACH_H
#define FAULTLINE_CAPTURE_OPEN_ATTACH_H

#include "base/notes.h"
#include "host/target.h"

struct attach_ops {
	/* Opens all the events on one thread. A thread that has gone is no failure. */
	int (*open)(void *context, s32 tid, struct error *err);

	/* Closes them, which takes them from the threads that inherited them too. -1 is all. */
	void (*close)(void *context, s32 tid);
	void *context;
};

int attach__threads(const struct target *target, const struct attach_ops *ops, struct notes *notes,
		    struct error *err);

#endif /* FAULTLINE_CAPTURE_OPEN_ATTACH_H */
