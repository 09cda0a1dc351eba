// SPDX-License-Identifier: GPL-2.0-only
#include "cli/capture_options.h"

#include <ctype.h>
#include <unistd.h>

#include "base/text.h"
#include "request/event_syntax.h"

#define LARGEST_RING (1ULL << 32)

int option__add_events(void *requests, const char *list, struct error *err)
{
	return event_syntax__parse(requests, list, err);
}

int option__add_filter(void *requests, const char *filter, struct error *err)
{
	return event_syntax__add_filter(requests, filter, err);
}

int option__parse_pages(void *pages, const char *value, struct error *err)
{
	static const char units[] = "BKMG";
	char *copy __autofree = xstrdup(value);
	char *number = text__trim(copy);
	char *last = number + strlen(number) - !!*number;
	const char *suffix = *last ? strchr(units, toupper((u8)*last)) : NULL;
	u64 page = getpagesize(), unit = page, count;

	if (suffix) {
		unit = 1ULL << 10 * (suffix - units);
		*last = '\0';
	}
	if (text__parse_u64(number, &count, err) || !count || count > LARGEST_RING / unit)
		return error__usage(
			err, "'%s' is not a number of pages, or a size such as 4M, up to 4G.",
			value);
	for (*(u64 *)pages = 1; *(u64 *)pages * page < count * unit;)
		*(u64 *)pages *= 2;
	return 0;
}

int option__parse_period(void *period, const char *text, struct error *err)
{
	if (text__parse_u64(text, period, err) || (s64) * (u64 *)period <= 0)
		return error__usage(err, "'%s' is not a whole number above 0.", text);
	return 0;
}

int option__parse_frequency(void *frequency, const char *text, struct error *err)
{
	*(u64 *)frequency = SAMPLING_HIGHEST_FREQUENCY;
	return strcmp(text, "max") ? option__parse_period(frequency, text, err) : 0;
}

int option__parse_call_graph(void *graph, const char *text, struct error *err)
{
	/* A bare -g does not undo --call-graph dwarf or live. */
	if (!text && call_graph__is_on(graph))
		return 0;
	return call_graph__parse(graph, text ?: "fp", err);
}
