// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"
#include "cli/input_options.h"
#include "dump/attr_text.h"
#include "event/tracing.h"
#include "perfdata/reader.h"

/* What is printed beside the names of the events. */
struct event_listing {
	bool frequency, groups, attrs, trace_fields;
};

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

static void print_events(struct out *out, const struct events *events,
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

static int run_evlist(struct invocation *run)
{
	struct event_listing listing = {};
	struct input_options input = {};
	const struct option options[] = {
		OPT_INPUT(&input),
		OPT_FLAG('F', "freq", &listing.frequency, "show each event's frequency or period"),
		OPT_FLAG('g', "group", &listing.groups, "show the groups"),
		OPT_FLAG('v', "verbose", &listing.attrs, "show each event's attributes"),
		OPT_FLAG(0, "trace-fields", &listing.trace_fields,
			 "show the fields of tracepoints"),
		OPT_END(),
	};
	struct source *source __cleanup(source__close) = NULL;

	if (options__parse_all(run, options))
		return -1;
	if (listing.groups && (listing.frequency || listing.attrs))
		return error__usage(
			&run->err,
			"--group cannot go with --freq or --verbose, which describe single events.");
	source = reader__open(input.path, &run->notes, &run->err);
	if (!source)
		return -1;
	print_events(&run->out, &source->recording->events, &listing);
	return 0;
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "List the events in a recording",
	.usage = "[OPTIONS]",
	.examples = "  faultline evlist\n"
		    "  faultline evlist -v -i old.data\n",
	.run = run_evlist,
};
