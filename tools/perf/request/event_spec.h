/* SPDX-License-Identifier: GPL-2.0-only */
/* One event of a list, taken apart, and the requests that it stands for. */
#ifndef FAULTLINE_REQUEST_EVENT_SPEC_H
#define FAULTLINE_REQUEST_EVENT_SPEC_H

#include "request/request.h"

struct event_spec {
	const char *text; /* all of it, as typed */
	const char *head; /* "cycles", "r1a8", "sched:sched_*", "mem:0x1000/8:w" or a PMU's name */
	const char *terms; /* NULL if it has no slashes */
	const char *modifiers; /* its own */
	const char *group_modifiers; /* NULL outside a group */
	u32 leader; /* the index that its group's first event has, or will have */
};

/* A glob, or an event that several PMUs have, adds more than one request. */
int event_spec__add(const struct event_spec *spec, struct requests *requests, struct error *err);

#endif /* FAULTLINE_REQUEST_EVENT_SPEC_H */
