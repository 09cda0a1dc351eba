// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fnmatch.h>

#include "base/file.h"
#include "capture/open/descriptor.h"
#include "cli/command.h"
#include "request/catalog.h"

#define NAME_WIDTH 50

static const struct {
	const char *label;
	const char *word, *long_word; /* the arguments that choose this kind */
} kinds[] = {
	[EVENT_HARDWARE] = { "Hardware event", "hw", "hardware" },
	[EVENT_SOFTWARE] = { "Software event", "sw", "software" },
	[EVENT_TOOL] = { "Tool event", "sw", "software" },
	[EVENT_CACHE] = { "Hardware cache event", "cache", "hwcache" },
	[EVENT_PMU] = { "Kernel PMU event", "pmu", "pmu" },
	[EVENT_TRACEPOINT] = { "Tracepoint event", "tracepoint", "tracepoint" },
};

static bool names_kind(const char *choice, enum event_kind kind)
{
	return !strcmp(choice, kinds[kind].word) || !strcmp(choice, kinds[kind].long_word);
}

static bool names_any_kind(const char *choice)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (names_kind(choice, kind))
			return true;
	}
	return false;
}

/* Returns false if @choice names a kind of event other than tracepoints. */
static bool wants_tracepoints(const char *choice)
{
	return !choice || names_kind(choice, EVENT_TRACEPOINT) || !names_any_kind(choice);
}

static bool is_chosen(const struct catalog_entry *entry, const char *choice)
{
	char *glob __autofree = NULL;

	if (names_any_kind(choice))
		return names_kind(choice, entry->kind);
	glob = xasprintf(strpbrk(choice, "*?[") ? "%s" : "*%s*", choice);
	return !fnmatch(glob, entry->name, FNM_CASEFOLD) ||
	       (entry->alias && !fnmatch(glob, entry->alias, FNM_CASEFOLD));
}

/* Returns false for a generic event that the kernel says it lacks. */
static bool is_supported(const struct catalog_entry *entry)
{
	struct perf_event_attr attr = {
		.type = entry->type,
		.config = entry->config,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	int fd __autoclose = -1;

	if (entry->kind != EVENT_HARDWARE && entry->kind != EVENT_CACHE)
		return true;
	fd = descriptor__open(&attr, 0, -1, -1);
	return fd >= 0 || errno == EACCES || errno == EPERM;
}

static void print_line(struct out *out, const char *name, const char *alias, const char *label)
{
	char *names __autofree = xasprintf("%s%s%s", name, alias ? " OR " : "", alias ?: "");

	out__string(out, "  ");
	out__repeat(out, ' ', NAME_WIDTH - (long)out__text(out, names));
	out__format(out, " [%s]\n", label);
}

/*
 * Prints the events that match @choice, and returns the number of lines. @choice is a kind such as
 * "sw", a glob, part of a name, or NULL for all events.
 */
static size_t print_events(struct out *out, const struct catalog *catalog, const char *choice)
{
	size_t lines = 0;

	vec__for_each(&catalog->entries, entry) {
		if ((choice && !is_chosen(entry, choice)) || !is_supported(entry))
			continue;
		print_line(out, entry->name, entry->alias, kinds[entry->kind].label);
		lines++;
	}
	if (choice)
		return lines;
	print_line(out, "rNNN", NULL, "Raw hardware event descriptor");
	print_line(out, "PMU/TERM=VALUE,.../", NULL, "Raw hardware event descriptor");
	print_line(out, "mem:ADDRESS[/LENGTH][:ACCESS]", NULL, "Hardware breakpoint");
	return lines + 3;
}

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

		if (!print_events(&run->out, &catalog, choice))
			note_no_match(&run->notes, &catalog, choice ?: "*");
		if (out__flush(&run->out, &run->err))
			return -1;
		if (!complete && wants_tracepoints(choice))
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
