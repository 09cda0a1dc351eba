// SPDX-License-Identifier: GPL-2.0-only
#include "cli/view_options.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/graph_option.h"
#include "term/terminal.h"

#define DEFAULT_THRESHOLD 0.5

int view_options__parse_percent_limit(void *target, const char *value, struct error *err)
{
	struct report_style *style = target;

	if (graph_option__parse_percent(value, &style->percent_limit, err))
		return -1;
	style->graph.threshold = style->percent_limit;
	return 0;
}

int view_options__parse_max_stack(void *max_stack, const char *value, struct error *err)
{
	if (text__parse_u64(value, max_stack, err))
		return -1;
	return *(u64 *)max_stack ? 0 :
				   error__usage(err, "give 1 or more; -g none hides the graphs.");
}

int view_options__parse_colour(void *colour, const char *value, struct error *err)
{
	enum {
		ALWAYS,
		NEVER,
		AUTO
	};
	static const char *const names[] = {
		[ALWAYS] = "always", [NEVER] = "never", [AUTO] = "auto"
	};
	int choice = value ? text__choose(value, names, ARRAY_SIZE(names), err) : ALWAYS;

	if (choice < 0)
		return -1;
	*(bool *)colour = choice == AUTO ? tty__takes_colour(STDOUT_FILENO) : choice == ALWAYS;
	return 0;
}

struct report_style view_options__default_style(void)
{
	return (struct report_style){
		.graph.threshold = DEFAULT_THRESHOLD,
		.colour = tty__takes_colour(STDOUT_FILENO),
	};
}

int view_options__wants_browser(const struct view_choice *choice, struct error *err)
{
	bool available = !choice->stdio && terminal__is_available();

	if (choice->stdio && choice->tui)
		return error__usage(err, "--stdio and --tui exclude each other. Give one of them.");
	if (choice->tui && !available)
		return error__set(
			err,
			"--tui needs a terminal, and a TERM that names its type. --stdio prints text.");
	return available;
}
