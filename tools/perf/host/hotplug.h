/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Notices CPUs that run without our events. A CPU that comes online has none. One that goes
 * offline keeps those of tasks, but loses its own for good.
 */
#ifndef FAULTLINE_HOST_HOTPLUG_H
#define FAULTLINE_HOST_HOTPLUG_H

#include "base/notes.h"
#include "host/target.h"

struct hotplug {
	const struct target *target;
	VEC(u64) lives; /* for each of the target's CPUs, if the events are on CPUs */
	struct id_list unwatched;
};

/* Call it before the events are opened. */
void hotplug__init(struct hotplug *hotplug, const struct target *target);
void hotplug__exit(struct hotplug *hotplug);

/* Adds to the unwatched CPUs, and says so. It is for events that were opened on each CPU apart. */
void hotplug__check(struct hotplug *hotplug, struct notes *notes);

#endif /* FAULTLINE_HOST_HOTPLUG_H */
