/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that are to be opened, with what opening needs beyond their attrs. */
#ifndef FAULTLINE_CAPTURE_REQUEST_H
#define FAULTLINE_CAPTURE_REQUEST_H

#include "event/event.h"

struct event_request {
	struct event *event;
	char *filter; /* or NULL; freed with the list */
};

struct requests {
	struct events *events;
	VEC(struct event_request) list; /* in the order of the events */
};

void requests__init(struct requests *requests, struct events *events);
void requests__exit(struct requests *requests);

/* Adds an event with this attr. The result holds until the next addition. */
struct event_request *requests__add(struct requests *requests, const struct perf_event_attr *attr,
				    const char *name);

/*
 * Finds "SYSTEM:NAME", adds its format to the events, and gives its ID. Faultline's own are found
 * without tracefs. The error's number is ENOENT if the kernel lacks it, EACCES if it may have it.
 */
int requests__find_tracepoint(struct requests *requests, const char *name, u64 *id,
			      struct error *err);

#endif /* FAULTLINE_CAPTURE_REQUEST_H */
