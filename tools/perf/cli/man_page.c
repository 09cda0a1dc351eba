// SPDX-License-Identifier: GPL-2.0-only
#include "base/version.h"
#include "cli/describe.h"

static const char introduction[] =
	".SH DESCRIPTION\n"
	"Faultline says which code and which memory lost time to page faults, and why.\n"
	"It works without root on any kernel, and is exact on one with the Faultline series.\n"
	"Its commands, options and recordings are perf's wherever perf has them.\n"
	".PP\n"
	"Start with\n"
	".BR \"faultline faults \\-\\- PROGRAM\" .\n";

static const char exit_statuses[] =
	".SH EXIT STATUS\n"
	"0 for success, 1 for an error, 2 for wrong usage, and 3 if results were printed but the\n"
	"input was cut short or damaged.\n"
	"A command that runs a program passes on that program's status.\n";

/* Keeps roff from reading text as requests, or setting it in a way that cannot be pasted. */
static void print_escaped(struct out *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (*at == '.' && (at == text || at[-1] == '\n'))
			out__string(out, "\\&.");
		else if (*at == '-')
			out__string(out, "\\-");
		else if (*at == '\\')
			out__string(out, "\\e");
		else if (*at == '\'')
			out__string(out, "\\(aq");
		else if (*at == '`')
			out__string(out, "\\(ga");
		else
			out__char(out, *at);
	}
}

static void print_between(struct out *out, const char *before, const char *text, const char *after)
{
	out__string(out, before);
	print_escaped(out, text);
	out__string(out, after);
}

static void print_head(struct out *out, const char *page, const char *summary)
{
	print_between(out, ".TH \"", page,
		      "\" 1 \"\" \"Faultline " FAULTLINE_VERSION "\" \"Faultline Manual\"\n");
	print_between(out, ".nh\n.ad l\n.SH NAME\n", page, " \\- ");
	print_between(out, "", summary, "\n.SH SYNOPSIS\n");
}

static void print_option(struct out *out, const struct option *option)
{
	bool optional = option__may_lack_value(option);

	out__string(out, ".TP\n");
	if (option->letter)
		out__format(out, "\\fB\\-%c\\fR%s", option->letter, option->name ? ", " : "");
	if (option->name)
		print_between(out, "\\fB\\-\\-", option->name, "\\fR");
	if (option->value)
		print_between(out, optional ? "[=\\fI" : " \\fI", option->value,
			      optional ? "\\fR]" : "\\fR");
	print_between(out, "\n", option->help, "\n");
}

void man_page__print(struct out *out, const struct command *command,
		     const struct option_list *options)
{
	char *page __autofree = xasprintf("faultline-%s", command->name);

	print_head(out, page, command->summary);
	print_between(out, ".B faultline ", command->name, "\n");
	if (command->usage)
		print_between(out, "", command->usage, "\n");
	print_between(out, ".SH DESCRIPTION\n", command->summary, ".\n");
	if (options->count)
		out__string(out, ".SH OPTIONS\n");
	vec__for_each(options, option)
		print_option(out, *option);
	if (command->refused)
		print_between(out, ".PP\nThese options of perf's are refused:\n", command->refused,
			      "\n");
	if (command->examples)
		print_between(out, ".SH EXAMPLES\n.EX\n", command->examples, ".EE\n");
	out__string(out, exit_statuses);
	out__string(out, ".SH SEE ALSO\n.BR faultline (1)\n");
}

void man_page__overview(struct out *out, const struct command *const *commands)
{
	print_head(out, "faultline",
		   "Profile programs, and the time that they lose to page faults");
	out__string(out, ".B faultline\n[\\-\\-no\\-pager] COMMAND [OPTIONS]\n");
	out__string(out, introduction);
	out__string(out, ".SH COMMANDS\n");
	for (; *commands; commands++) {
		print_between(out, ".TP\n.BR faultline\\-", (*commands)->name, " (1)\n");
		print_between(out, "", (*commands)->summary, "\n");
	}
	out__string(out, exit_statuses);
	out__string(out, ".SH SEE ALSO\n.BR perf (1),\nand the guides in\n"
			 ".I share/doc/faultline\nunder the prefix that this page has.\n");
}
