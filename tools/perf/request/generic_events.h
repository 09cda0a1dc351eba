/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that have the same names on every machine. */
#ifndef FAULTLINE_REQUEST_GENERIC_EVENTS_H
#define FAULTLINE_REQUEST_GENERIC_EVENTS_H

#include "request/request.h"

struct generic_event {
	const char *name, *alias; /* the second may be NULL */
	u64 config;
	u32 type;
	enum tool_event tool;
};

/* Finds a hardware, software, tool or cache event by any of its spellings. */
bool generic_event__find(struct generic_event *event, const char *name);

/* Visits each under its usual spelling. The event holds only during the call. */
void generic_events__for_each(void (*visit)(void *context, const struct generic_event *event),
			      void *context);

#endif /* FAULTLINE_REQUEST_GENERIC_EVENTS_H */
