// SPDX-License-Identifier: GPL-2.0-only
#include "cli/command.h"
#include "cmd/event_list.h"

static void note_no_match(struct notes *notes, const struct catalog *catalog, const char *choice)
{
	struct suggestion suggestion = { .typed = choice };

	catalog__suggest(catalog, &suggestion);
	if (suggestion.best && suggestion.distance)
		notes__add(notes, "this machine has no event that matches '%s'. Did you mean '%s'?",
			   choice, suggestion.best);
	else
		notes__add(notes, "this machine has no event that matches '%s'.", choice);
}

static int run_list(struct invocation *run)
{
	const struct option options[] = { OPT_END() };
	struct catalog catalog __cleanup(catalog__exit) = {};
	struct requests requests;
	struct error closed;
	bool complete;

	if (options__parse(run, options))
		return -1;
	requests__init(&requests, NULL);
	complete = !catalog__read(&catalog, &requests, &closed);
	for (int i = 0; i < (run->argc ?: 1); i++) {
		const char *choice = run->argv[i];

		if (!event_list__print(&run->out, &catalog, choice))
			note_no_match(&run->notes, &catalog, choice ?: "*");
		if (out__flush(&run->out, &run->err))
			return -1;
		if (!complete && event_list__wants_tracepoints(choice))
			notes__add_error(&run->notes, &closed, "cannot list all tracepoints");
	}
	return 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events that -e accepts on this machine",
	.usage = "[hw|sw|cache|pmu|tracepoint|GLOB]...",
	.examples = "  faultline list sw\n"
		    "  faultline list fault\n"
		    "  faultline list 'sched:*'\n",
	.refused =
		"-d,--desc -v,--long-desc -j,--json -o,--output --cputype --debug --deprecated --details --raw-dump --unit",
	.run = run_list,
};
