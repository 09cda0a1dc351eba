/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a recording, as `perf evlist` prints them. */
#ifndef FAULTLINE_DUMP_EVENT_LISTING_H
#define FAULTLINE_DUMP_EVENT_LISTING_H

#include "base/out.h"
#include "event/event.h"

/* All zeroes gives the names alone. */
struct event_listing {
	bool frequency, groups, attrs, trace_fields;
};

void event_listing__print(struct out *out, const struct events *events,
			  const struct event_listing *listing);

#endif /* FAULTLINE_DUMP_EVENT_LISTING_H */
