// SPDX-License-Identifier: GPL-2.0-only
#include "auxtrace/itrace.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* A number without a unit is in microseconds, as in perf. */
static int take_period(struct itrace_options *options, const char **text, struct error *err)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = { { "i", 0 },
		      { "ms", NSEC_PER_MSEC },
		      { "us", NSEC_PER_USEC },
		      { "ns", 1 },
		      { "", NSEC_PER_USEC } };
	size_t length = strspn(*text, "0123456789"), unit = 0;
	char *digits __autofree = xstrndup(*text, length);

	options->period = DEFAULT_INSTRUCTION_PERIOD;
	options->period_is_time = true;
	if (!length)
		return 0;
	while (!text__after(*text + length, units[unit].name))
		unit++;
	*text += length + strlen(units[unit].name);
	if (text__parse_scaled(digits, units[unit].ns ?: 1, &options->period, err))
		return -1;
	options->period_is_time = units[unit].ns && options->period;
	return 0;
}

int itrace_options__parse(void *target, const char *letters, struct error *err)
{
	struct itrace_options *options = target;

	*options = (struct itrace_options){ .is_given = letters, .lists = options->lists };
	while (letters && *letters) {
		char letter = *letters++;

		if (letter == 'i' && take_period(options, &letters, err))
			return -1;
		if (!strchr("bcrie, ", letter))
			return error__usage(
				err,
				"there is no '%c' here. Use b for branches, c for calls, r for returns, e for gaps, and i for instructions, as in i100us or i1000i.",
				letter);
		options->branches |= letter == 'b' || letter == 'c' || letter == 'r';
		options->calls |= letter == 'c';
		options->returns |= letter == 'r';
		options->instructions |= letter == 'i';
		options->gaps |= letter == 'e';
	}
	return 0;
}

int itrace_options__turn_off(void *options, const char *nothing __maybe_unused,
			     struct error *err __maybe_unused)
{
	((struct itrace_options *)options)->is_off = true;
	return 0;
}
