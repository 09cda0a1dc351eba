// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"
#include "cli/input_options.h"
#include "dump/event_listing.h"
#include "perfdata/reader.h"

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
	event_listing__print(&run->out, &source->recording->events, &listing);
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
