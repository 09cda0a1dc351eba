/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each event of a recording says about faults. The roles follow from the attrs alone, so a
 * file that perf recorded with the right events serves as well as one of ours.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_ROLES_H
#define FAULTLINE_FAULTS_SOURCE_ROLES_H

#include "event/tracing.h"

enum fault_role {
	ROLE_NONE,

	/* The software events. */
	ROLE_ENTRY,
	ROLE_MINOR,
	ROLE_MAJOR,

	/* The tracepoints. */
	ROLE_EXIT,
	ROLE_ENTRY_COUNT,
	ROLE_EXIT_COUNT, /* of all exits, where ROLE_EXIT has a threshold */

	ROLE_STACK, /* a second sample of a fault's end, for its call chain */
};

struct event_role {
	enum fault_role role;
	const struct tracepoint_field *address, *duration, *cause, *result; /* for ROLE_EXIT */
};

struct fault_roles {
	VEC(struct event_role) list; /* by the event's index */
	bool tracepoints; /* rather than software events */
	bool has_stack_events, has_stacks, has_switches;
	bool sees_user, sees_kernel;
};

/* Fails if the events cannot time faults. @roles needs fault_roles__exit() either way. */
int fault_roles__init(struct fault_roles *roles, const struct events *events, struct error *err);
void fault_roles__exit(struct fault_roles *roles);

static inline enum fault_role fault_roles__of(const struct fault_roles *roles,
					      const struct event *event)
{
	return event && event->index < roles->list.count ? roles->list.items[event->index].role :
							   ROLE_NONE;
}

#endif /* FAULTLINE_FAULTS_SOURCE_ROLES_H */
