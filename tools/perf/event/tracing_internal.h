/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind event/tracing.h share. */
#ifndef FAULTLINE_EVENT_TRACING_INTERNAL_H
#define FAULTLINE_EVENT_TRACING_INTERNAL_H

#include <traceevent/event-parse.h>

#include "event/printer.h"

struct tracepoint_field {
	struct tep_format_field *format;
	struct tracepoint *tracepoint;
};

struct tracepoint {
	struct tep_event *format;
	struct tracing *tracing;
	char *text;
	bool isolated; /* @format lacks the print format, which only the printer is given */
	bool unprintable; /* that has failed on it */
	VEC(struct tracepoint_field) fields;
};

struct tracing {
	struct tep_handle *tep;
	VEC(struct tracepoint *) tracepoints;
	struct table by_id;
	char *header_page, *header_event, *printk_formats;
	struct trace_seq line;
	u8 *padded; /* zeroes, except while it holds a sample's raw data for libtraceevent */
	tracing_resolver resolve; /* or NULL */
	void *resolve_context;
	struct printer printer;
	struct notes *notes; /* for the printer's failures */
};

/* As tracing__add_format(), for text that may be damaged or hostile. */
int tracing__add_recorded(struct tracing *tracing, const char *system, const char *text,
			  struct error *err);

#endif /* FAULTLINE_EVENT_TRACING_INTERNAL_H */
