/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that choose events, for record and stat. */
#ifndef FAULTLINE_CLI_EVENT_OPTIONS_H
#define FAULTLINE_CLI_EVENT_OPTIONS_H

#include "request/request.h"
#include "cli/options.h"

/* Their target is a struct requests. */
int event_options__add_events(void *requests, const char *list, struct error *err);
int event_options__add_filter(void *requests, const char *filter, struct error *err);

/* clang-format off */
#define OPT_EVENTS(requests) \
	OPT_CALL('e', "event", requests, "EVENT,...", "the events; `faultline list` shows them", \
		 event_options__add_events), \
	OPT_CALL(0, "filter", requests, "FILTER", \
		 "for the -e before it: a tracepoint's condition, or a tracer's addresses", \
		 event_options__add_filter)
/* clang-format on */

#endif /* FAULTLINE_CLI_EVENT_OPTIONS_H */
