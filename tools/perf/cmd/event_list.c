// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/event_list.h"

#include <fnmatch.h>

#define NAME_WIDTH 50

static const struct {
	const char *label;
	const char *word, *long_word; /* that choose it */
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

bool event_list__wants_tracepoints(const char *choice)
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

static void print_line(struct out *out, const char *name, const char *alias, const char *label)
{
	char *names __autofree = xasprintf("%s%s%s", name, alias ? " OR " : "", alias ?: "");

	out__string(out, "  ");
	out__repeat(out, ' ', NAME_WIDTH - (long)out__text(out, names));
	out__format(out, " [%s]\n", label);
}

size_t event_list__print(struct out *out, const struct catalog *catalog, const char *choice)
{
	size_t lines = 0;

	vec__for_each(&catalog->entries, entry) {
		if ((choice && !is_chosen(entry, choice)) || !catalog_entry__is_supported(entry))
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
