// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "cli/describe.h"

/* What the shell can offer for an option's value. The name of the value in the help decides. */
enum value_kind {
	VALUE_FREE,
	VALUE_FILE,
	VALUE_PID,
	VALUE_EVENT,
	VALUE_CHOICE, /* the name is "one|two|three" */
};

#define EVENT_NAMES "faultline list 2>/dev/null | awk \"/^  [^ ]/ { print \\$1 }\""

static const char bash_function[] =
	"_faultline() {\n"
	"\tlocal word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} i offers\n"
	"\tlocal commands options runs=\n"
	"\tlocal -A values=()\n"
	"\tCOMPREPLY=()\n"
	"\t_faultline_describe \"${COMP_WORDS[1]}\"\n"
	"\tfor ((i = 2; i < COMP_CWORD - 1; i++)); do\n"
	"\t\t[[ ${COMP_WORDS[i]} == -- ]] && return\n"
	"\tdone\n"
	"\t# bash makes three words of --name=VALUE.\n"
	"\t[[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
	"\t[[ $word == = ]] && word=\n"
	"\tif [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help && $word != -* ]]; then\n"
	"\t\toffers=${commands[*]}\n"
	"\telif [[ $before == -?* && ${values[$before]+set} && $word != -* ]]; then\n"
	"\t\tcase ${values[$before]} in\n"
	"\t\t@file) return ;;\n"
	"\t\t@pid) offers=$(cd /proc && echo [0-9]*) ;;\n"
	"\t\t@event) offers=$(" EVENT_NAMES ") ;;\n"
	"\t\t*) offers=${values[$before]} ;;\n"
	"\t\tesac\n"
	"\telif [[ $word == -* ]]; then\n"
	"\t\toffers=$options\n"
	"\telse\n"
	"\t\t[[ $runs && $word != */* ]] && mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
	"\t\treturn 0\n"
	"\tfi\n"
	"\tcompopt +o default 2>/dev/null\n"
	"\tmapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
	"}\n"
	"\n"
	"complete -o default -F _faultline faultline\n";

static enum value_kind value_kind(const char *name)
{
	if (strchr(name, '|'))
		return VALUE_CHOICE;
	if (!strcmp(name, "FILE") || !strcmp(name, "DIR") || !strcmp(name, "PATH"))
		return VALUE_FILE;
	if (text__after(name, "PID"))
		return VALUE_PID;
	return text__after(name, "EVENT") ? VALUE_EVENT : VALUE_FREE;
}

static bool runs_program(const struct command *command)
{
	return command->usage &&
	       (strstr(command->usage, "PROGRAM") || strstr(command->usage, "COMMAND"));
}

static void print_choices(struct out *out, const char *name)
{
	for (; *name; name++)
		out__char(out, *name == '|' ? ' ' : *name);
}

typedef void spelling_t(struct out *out, const char *spelling, const struct option *option);

static void print_spellings(struct out *out, const struct option_list *options, spelling_t *print)
{
	vec__for_each(options, each) {
		const struct option *option = *each;
		char *name __autofree = xasprintf("--%s", option->name ?: "");

		if (option->letter)
			print(out, (const char[]){ '-', option->letter, '\0' }, option);
		if (option->name)
			print(out, name, option);
	}
}

static void print_bash_option(struct out *out, const char *spelling, const struct option *option)
{
	static const char *const sources[] = { [VALUE_FREE] = "",
					       [VALUE_FILE] = "@file",
					       [VALUE_PID] = "@pid",
					       [VALUE_EVENT] = "@event" };
	enum value_kind kind;

	out__format(out, "\t\toptions+=' %s'", spelling);
	if (option->value && option->kind != OPTION_CALL_ATTACHED) {
		kind = value_kind(option->value);
		out__format(out, " values[%s]='", spelling);
		print_choices(out, kind == VALUE_CHOICE ? option->value : sources[kind]);
		out__char(out, '\'');
	}
	out__char(out, '\n');
}

static void print_bash_case(struct out *out, const struct command *command,
			    const struct option_list *options)
{
	out__format(out, "\t%s)\n%s", command->name, runs_program(command) ? "\t\truns=yes\n" : "");
	print_spellings(out, options, print_bash_option);
	out__string(out, "\t\t;;\n");
}

void completion__bash(struct out *out, const struct command *const *commands)
{
	out__string(out, "# From `faultline help --bash`.\n\n"
			 "_faultline_describe() {\n\toptions=--help commands=(");
	for (const struct command *const *command = commands; *command; command++)
		out__format(out, " %s", (*command)->name);
	out__string(out, " )\n\tcase $1 in\n");
	for (; *commands; commands++)
		command__describe(*commands, out, print_bash_case);
	out__string(out, "\tesac\n}\n\n");
	out__string(out, bash_function);
}

/* Inside single quotes, and a part of one of _arguments' specifications. */
static void print_zsh_text(struct out *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			out__string(out, "'\\'");
		else if (strchr("[]:\\", *text))
			out__char(out, '\\');
		out__char(out, *text);
	}
}

static void print_zsh_value(struct out *out, const struct option *option)
{
	static const char *const actions[] = {
		[VALUE_FREE] = " ",
		[VALUE_FILE] = "_files",
		[VALUE_PID] = "_pids",
		[VALUE_EVENT] = "_faultline_events",
	};
	enum value_kind kind = value_kind(option->value);

	out__string(out, option->kind == OPTION_CALL_ATTACHED ? "::" : ":");
	print_zsh_text(out, option->value);
	if (kind != VALUE_CHOICE) {
		out__format(out, ":%s", actions[kind]);
		return;
	}
	out__string(out, ":(");
	print_choices(out, option->value);
	out__char(out, ')');
}

static void print_zsh_option(struct out *out, const char *spelling, const struct option *option)
{
	bool is_long = spelling[1] == '-', is_attached = option->kind == OPTION_CALL_ATTACHED;

	out__format(out, " \\\n\t\t'%s%s", option->parse ? "*" : "", spelling);
	if (option->value)
		out__string(out, is_long ? (is_attached ? "=-" : "=") : (is_attached ? "-" : "+"));
	out__char(out, '[');
	print_zsh_text(out, option->help);
	out__char(out, ']');
	if (option->value)
		print_zsh_value(out, option);
	out__char(out, '\'');
}

static void print_zsh_case(struct out *out, const struct command *command,
			   const struct option_list *options)
{
	out__format(out, "%s)\n\t_arguments -s -S '--help[list the options]'", command->name);
	print_spellings(out, options, print_zsh_option);
	out__format(out, " \\\n\t\t'%s'\n\t;;\n",
		    runs_program(command) ? "*:::program:_normal" : "*:file:_files");
}

void completion__zsh(struct out *out, const struct command *const *commands)
{
	out__string(out, "#compdef faultline\n# From `faultline help --zsh`.\n\n"
			 "_faultline_events() {\n\tcompadd \"$@\" -- $(" EVENT_NAMES ")\n}\n\n"
			 "local -a subcommands=(\n");
	for (const struct command *const *command = commands; *command; command++) {
		out__format(out, "\t'%s:", (*command)->name);
		print_zsh_text(out, (*command)->summary);
		out__string(out, "'\n");
	}
	out__string(out, ")\n\nif [[ $CURRENT == 2 || $words[2] == help && $PREFIX != -* ]]; then\n"
			 "\t_describe command subcommands\n\treturn\nfi\n"
			 "shift words\n((CURRENT--))\ncase $words[1] in\n");
	for (; *commands; commands++)
		command__describe(*commands, out, print_zsh_case);
	out__string(out, "esac\n");
}
