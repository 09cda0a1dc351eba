/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind event/tracing.h share. */
#ifndef FAULTLINE_EVENT_TRACING_INTERNAL_H
#define FAULTLINE_EVENT_TRACING_INTERNAL_H

#include <traceevent/event-parse.h>

#include "event/tracing.h"

struct tracepoint_field {
	struct tep_format_field *format;
	struct tracing *tracing;
};

struct tracepoint {
	struct tep_event *format;
	struct tracing *tracing;
	char *text;
	VEC(struct tracepoint_field) fields;
};

struct tracing {
	struct tep_handle *tep;
	VEC(struct tracepoint *) tracepoints;
	struct table by_id;
	char *header_page, *header_event, *printk_formats;
	struct trace_seq line;
	u8 *padded; /* zeroes, except while it holds a sample's raw data for libtraceevent */
};

#endif /* FAULTLINE_EVENT_TRACING_INTERNAL_H */
