/* SPDX-License-Identifier: GPL-2.0-only */
/* Notices the CPUs that come online during a run, for the first time or again. */
#ifndef FAULTLINE_HOST_HOTPLUG_H
#define FAULTLINE_HOST_HOTPLUG_H

#include "base/notes.h"
#include "host/target.h"

struct hotplug {
	const struct target *target;
	bool has_cpu_events; /* otherwise they are on tasks, and outlast a CPU that goes offline */
	int fd; /* it becomes readable when a device comes or goes; or -1 */
	struct table lives; /* by CPU: a number that changes each time that it comes online */
	u64 due_ns; /* when to look even if nothing has been heard */
	struct id_list unwatched;
	u64 unwatched_count; /* any thread may read this, atomically */
};

/* Call it before the events are opened. */
void hotplug__init(struct hotplug *hotplug, const struct target *target, bool has_cpu_events);
void hotplug__exit(struct hotplug *hotplug);

/*
 * Calls @watch for each such CPU, which returns as counters__renew() does, and tells the user the
 * outcome. It is cheap unless there is news or @now is set.
 */
void hotplug__check(struct hotplug *hotplug, bool now, int (*watch)(void *context, s32 cpu),
		    void *context, struct notes *notes);

#endif /* FAULTLINE_HOST_HOTPLUG_H */
