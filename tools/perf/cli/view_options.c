// SPDX-License-Identifier: GPL-2.0-only
#include "cli/view_options.h"

#include <unistd.h>

#include "base/text.h"
#include "term/terminal.h"

#define DEFAULT_THRESHOLD 0.5
#define PERCENT_UNIT 1000000000ULL

/* What a word in the value of -g decides. */
enum aspect {
	ASPECT_SHOWN,
	ASPECT_FORM,
	ASPECT_INWARD,
	ASPECT_DETAIL,
	ASPECT_VALUE
};

/* A word may be abbreviated, and then means the first of these that starts with it. */
static const struct word {
	const char *text;
	enum aspect aspect;
	int value;
} words[] = {
	{ "none", ASPECT_SHOWN, CHOICE_NO },	     { "graph", ASPECT_FORM, GRAPH_ABSOLUTE },
	{ "flat", ASPECT_FORM, GRAPH_FLAT },	     { "fractal", ASPECT_FORM, GRAPH_FRACTAL },
	{ "folded", ASPECT_FORM, GRAPH_FOLDED },     { "caller", ASPECT_INWARD, CHOICE_YES },
	{ "callee", ASPECT_INWARD, CHOICE_NO },	     { "function", ASPECT_DETAIL, LABEL_FUNCTION },
	{ "address", ASPECT_DETAIL, LABEL_ADDRESS }, { "srcline", ASPECT_DETAIL, LABEL_LINE },
	{ "percent", ASPECT_VALUE, GRAPH_PERCENT },  { "period", ASPECT_VALUE, GRAPH_PERIOD },
	{ "count", ASPECT_VALUE, GRAPH_COUNT },
};

static int parse_percent(const char *text, double *percent, struct error *err)
{
	char *number __autofree = xstrndup(text, strlen(text) - text__ends_with(text, "%"));
	u64 scaled;

	if (text__parse_scaled(number, PERCENT_UNIT, &scaled, err))
		return -1;
	*percent = (double)scaled / PERCENT_UNIT;
	return *percent <= 100 ? 0 : error__usage(err, "%s is more than 100 percent.", text);
}

static void apply_word(const struct word *word, struct aggregator_options *report,
		       struct graph_style *style)
{
	switch (word->aspect) {
	case ASPECT_SHOWN:
		report->graphs = word->value;
		break;
	case ASPECT_FORM:
		style->form = word->value;
		break;
	case ASPECT_INWARD:
		report->inward = word->value;
		break;
	case ASPECT_DETAIL:
		report->label_detail = word->value;
		break;
	case ASPECT_VALUE:
		style->value = word->value;
		break;
	}
}

static int parse_word(const char *text, struct aggregator_options *report,
		      struct graph_style *style, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (text__after(words[i].text, text)) {
			apply_word(&words[i], report, style);
			return 0;
		}
	}
	error__usage(err, "'%s' is not supported.", text);
	return error__remedy(
		err,
		"Join any of these by commas: graph, fractal, flat, folded or none; a threshold in percent, and then a limit; caller or callee; function, srcline or address; percent, period or count.");
}

static int parse_number(const char *text, int position, struct graph_style *style,
			struct error *err)
{
	if (position == 0)
		return parse_percent(text, &style->threshold, err);
	if (position == 1)
		return text__parse_u64(text, &style->limit, err);
	return error__usage(err, "it takes two numbers at most: a threshold and a limit.");
}

int option__parse_graph(const char *text, struct aggregator_options *report,
			struct graph_style *style, struct error *err)
{
	char *copy __autofree = xstrdup(text ?: "graph,0.5,caller,function,percent");
	char *rest = copy, *piece;
	int numbers = 0;

	report->graphs = CHOICE_YES;
	while ((piece = text__next(&rest, LIST_SEPARATORS))) {
		if (strchr("0123456789.", *piece) ? parse_number(piece, numbers++, style, err) :
						    parse_word(piece, report, style, err))
			return -1;
	}
	return 0;
}

int option__parse_percent_limit(void *target, const char *value, struct error *err)
{
	struct report_style *style = target;

	if (parse_percent(value, &style->percent_limit, err))
		return -1;
	style->graph.threshold = style->percent_limit;
	return 0;
}

int option__parse_max_stack(void *max_stack, const char *value, struct error *err)
{
	if (text__parse_u64(value, max_stack, err))
		return -1;
	return *(u64 *)max_stack ? 0 :
				   error__usage(err, "give 1 or more; -g none hides the graphs.");
}

int option__parse_colour(void *colour, const char *value, struct error *err)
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
	struct error unused;

	if (choice->stdio && choice->tui)
		return error__usage(err, "--stdio and --tui exclude each other. Give one of them.");
	if (choice->tui)
		return terminal__check(err) ? -1 : 1;
	return !choice->stdio && !terminal__check(&unused);
}

void view_options__for_faults(struct aggregator_options *options)
{
	options->layout.show_samples = true;
	options->layout.show_period = true;
	options->sites.whole_binaries = true;
}
