// SPDX-License-Identifier: GPL-2.0-only
#include "cli/sampling_options.h"

#include "base/text.h"

int sampling_options__parse_period(void *period, const char *text, struct error *err)
{
	if (text__parse_u64(text, period, err) || (s64) * (u64 *)period <= 0)
		return error__usage(err, "'%s' is not a whole number above 0.", text);
	return 0;
}

int sampling_options__parse_frequency(void *frequency, const char *text, struct error *err)
{
	*(u64 *)frequency = SAMPLING_HIGHEST_FREQUENCY;
	return strcmp(text, "max") ? sampling_options__parse_period(frequency, text, err) : 0;
}

int sampling_options__parse_call_graph(void *graph, const char *text, struct error *err)
{
	/* A bare -g does not undo --call-graph dwarf or live. */
	if (!text && call_graph__is_on(graph))
		return 0;
	return call_graph__parse(graph, text ?: "fp", err);
}
