// SPDX-License-Identifier: GPL-2.0-only
#include "dump/event_listing.h"

#include "event/tracing.h"
#include "dump/attr_text.h"

static void print_trace_fields(struct out *out, const struct event *event, const char *separator)
{
	const struct tracepoint_field *field;

	out__string(out, separator);
	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		out__string(out, "(not a tracepoint)");
		return;
	}
	if (!event->tracepoint || !tracepoint__field_at(event->tracepoint, 0)) {
		out__string(out, "(no trace field)");
		return;
	}
	for (size_t i = 0; (field = tracepoint__field_at(event->tracepoint, i)); i++) {
		out__string(out, i ? "," : "trace_fields: ");
		out__text(out, tracepoint_field__name(field));
	}
}

static void print_event(struct out *out, const struct event *event,
			const struct event_listing *listing)
{
	out__text(out, event->name);
	if (listing->attrs) {
		out__string(out, ": ");
		attr__print(out, &event->attr, ": ");
	} else if (listing->frequency) {
		out__format(out, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
			    event->attr.sample_period);
	}
	if (listing->trace_fields)
		print_trace_fields(out, event, listing->attrs || listing->frequency ? ", " : ": ");
}

void event_listing__print(struct out *out, const struct events *events,
			  const struct event_listing *listing)
{
	for (size_t i = 0, step; i < events->list.count; i += step) {
		step = listing->groups ? events__group_size(events, i) : 1;
		if (step > 1)
			group__print(out, events, i);
		else
			print_event(out, events->list.items[i], listing);
		out__char(out, '\n');
	}
}
