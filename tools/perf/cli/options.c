// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"

#include "base/text.h"
#include "base/vec.h"
#include "cli/command.h"

#define HELP_COLUMN 30

/* A long name that a word could mean. One without an option is a flag of perf's that we lack. */
struct spelling {
	const char *name;
	const struct option *option;
	bool negated;
};

struct parser {
	struct invocation *run;
	VEC(const struct option *) options;
	VEC(struct spelling) spellings;
	VEC(const char *) refused_letters; /* each starts with its letter, as "-A,--append" */
	struct names names;
};

static void parser__exit(struct parser *parser)
{
	vec__exit(&parser->options);
	vec__exit(&parser->spellings);
	vec__exit(&parser->refused_letters);
	names__exit(&parser->names);
}

static void add_spelling(struct parser *parser, const char *name, const struct option *option)
{
	const char *positive = text__after(name, "no-");

	vec__push(&parser->spellings, { names__intern(&parser->names, name), option, false });
	if (option && option->kind != OPTION_FLAG)
		return;
	name = names__format(&parser->names, "%s%s", positive ? "" : "no-", positive ?: name);
	vec__push(&parser->spellings, { name, option, true });
}

static void add_options(struct parser *parser, const struct option *option)
{
	for (; option->kind != OPTION_END; option++) {
		if (option->kind == OPTION_MORE) {
			add_options(parser, option->target);
			continue;
		}
		vec__push(&parser->options, option);
		if (option->name)
			add_spelling(parser, option->name, option);
	}
}

static void add_refused(struct parser *parser, const char *list)
{
	char *copy __autofree = xstrdup(list ?: "");
	char *rest = copy;

	for (char *flag; (flag = text__next(&rest, " "));) {
		const char *name = strstr(flag, "--");

		if (name != flag)
			vec__push(&parser->refused_letters, names__intern(&parser->names, flag));
		if (name)
			add_spelling(parser, name + 2, NULL);
	}
}

static void print_option(struct out *out, const struct option *option)
{
	bool optional = option__may_lack_value(option);
	struct out left __cleanup(out__exit) = OUT_MEMORY;

	if (option->letter)
		out__format(&left, "  -%c%s", option->letter, option->name ? ", " : "");
	if (option->name)
		out__format(&left, "%s--%s", option->letter ? "" : "      ", option->name);
	if (option->value)
		out__format(&left, optional ? "[=%s]" : " %s", option->value);
	out__bytes(out, left.bytes, left.size);
	if (left.size + 2 > HELP_COLUMN) {
		out__char(out, '\n');
		left.size = 0;
	}
	out__repeat(out, ' ', HELP_COLUMN - (long)left.size);
	out__format(out, "%s\n", option->help);
}

void options__print_help(struct out *out, const struct command *command,
			 const struct option_list *options)
{
	out__format(out, "usage: faultline %s%s%s\n\n%s.\n", command->name,
		    command->usage ? " " : "", command->usage ?: "", command->summary);
	if (options->count)
		out__string(out, "\nOptions:\n");
	vec__for_each(options, option)
		print_option(out, *option);
	if (command->examples)
		out__format(out, "\nExamples:\n%s", command->examples);
}

static int describe_options(struct parser *parser, describe_t *print)
{
	struct option_list listed = {};

	vec__for_each(&parser->options, option) {
		if ((*option)->help)
			vec__push(&listed, *option);
	}
	print(&parser->run->out, parser->run->command, &listed);
	vec__exit(&listed);
	parser->run->err = (struct error){ .status = STATUS_OK };
	return -1;
}

static int point_to_help(struct parser *parser)
{
	return error__remedy(&parser->run->err, "`faultline %s --help` lists the options.",
			     parser->run->command->name);
}

static int refuse(struct parser *parser, const char *dashes, const char *flag)
{
	error__usage(&parser->run->err, "perf %s has %s%s, but faultline does not support it.",
		     parser->run->command->name, dashes, flag);
	return point_to_help(parser);
}

static char *take_word(struct invocation *run)
{
	run->argc--;
	return *run->argv++;
}

static int call(const struct option *option, const char *value, struct error *err)
{
	char *trimmed __autofree = value ? text__trimmed(value) : NULL;

	return option->parse(option->target, trimmed, err);
}

static int store(const struct option *option, const char *value, bool negated, struct error *err)
{
	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)option->target = !negated;
		return 0;
	case OPTION_STRING:
		*(const char **)option->target = value;
		return 0;
	case OPTION_NUMBER:
		return text__parse_u64(value, option->target, err);
	case OPTION_MILLISECONDS:
		return text__parse_duration(value, NSEC_PER_MSEC, option->target, err);
	default:
		return call(option, value, err);
	}
}

/* @value is what came attached to the option, which the user wrote as @typed. */
static int apply(struct invocation *run, const struct option *option, const char *typed,
		 const char *value, bool negated)
{
	if (value && !option->value)
		return error__usage(&run->err, "%s takes no value, but got '%s'.", typed, value);
	if (!value && option->kind == OPTION_CALL_OPTIONAL) {
		if (run->argc && run->argv[0][0] != '-')
			value = take_word(run);
	} else if (!value && option->value && option->kind != OPTION_CALL_ATTACHED) {
		if (!run->argc || !strcmp(run->argv[0], "--"))
			return error__usage(&run->err, "%s needs a value: %s %s.", typed, typed,
					    option->value);
		value = take_word(run);
	}
	if (!store(option, value, negated, &run->err))
		return 0;
	return run->err.status == STATUS_USAGE ? error__context(&run->err, "%s", typed) : -1;
}

static const struct option *find_letter(const struct parser *parser, char letter)
{
	vec__for_each(&parser->options, option) {
		if ((*option)->letter == letter)
			return *option;
	}
	return NULL;
}

static int reject_letter(struct parser *parser, char letter)
{
	if (letter == 'h')
		return describe_options(parser, options__print_help);
	vec__for_each(&parser->refused_letters, flag) {
		if ((*flag)[1] == letter)
			return refuse(parser, "", *flag);
	}
	error__usage(&parser->run->err, "unknown option -%c.", letter);
	return point_to_help(parser);
}

static int parse_letters(struct parser *parser, const char *letters)
{
	/* "-no-inline" is a slip of the hand, not -n and a file called "-inline". */
	vec__for_each(&parser->spellings, spelling) {
		if (strlen(letters) > 3 && !strcmp(spelling->name, letters))
			return error__usage(&parser->run->err,
					    "did you mean --%s, with two dashes?", letters);
	}
	for (; *letters; letters++) {
		const struct option *option = find_letter(parser, *letters);
		const char typed[] = { '-', *letters, '\0' };

		if (!option)
			return reject_letter(parser, *letters);
		if (option->value)
			return apply(parser->run, option, typed, letters[1] ? letters + 1 : NULL,
				     false);
		if (apply(parser->run, option, typed, NULL, false))
			return -1;
	}
	return 0;
}

static const struct spelling *find_name(struct parser *parser, const char *name)
{
	const struct spelling *found = NULL, *rival = NULL;
	struct suggestion suggestion = { .typed = name };
	struct error *err = &parser->run->err;

	vec__for_each(&parser->spellings, spelling) {
		if (!strcmp(spelling->name, name))
			return spelling;
		if (*name && text__after(spelling->name, name)) {
			rival = found;
			found = spelling;
		}
	}
	if (found && !rival)
		return found;
	suggestion__consider(&suggestion, "help");
	vec__for_each(&parser->spellings, spelling) {
		if (spelling->option)
			suggestion__consider(&suggestion, spelling->name);
	}
	if (rival)
		error__usage(err, "--%s could mean --%s or --%s.", name, rival->name, found->name);
	else if (suggestion.best)
		error__usage(err, "unknown option --%s. Did you mean --%s?", name, suggestion.best);
	else
		error__usage(err, "unknown option --%s.", name);
	point_to_help(parser);
	return NULL;
}

static int parse_name(struct parser *parser, const char *word)
{
	const char *end = strchrnul(word, '=');
	const char *name = names__intern_bytes(&parser->names, word, end - word);
	const struct spelling *spelling;

	if (!strcmp(name, "help"))
		return describe_options(parser, options__print_help);
	spelling = find_name(parser, name);
	if (!spelling)
		return -1;
	if (!spelling->option)
		return refuse(parser, "--", spelling->name);
	return apply(parser->run, spelling->option,
		     names__format(&parser->names, "--%s", spelling->name), *end ? end + 1 : NULL,
		     spelling->negated);
}

int options__parse(struct invocation *run, const struct option *options)
{
	struct parser parser __cleanup(parser__exit) = { .run = run };
	const struct option common[] = {
		OPT_FLAG(0, "no-pager", &run->pager.off, NULL),
		OPT_END(),
	};

	add_options(&parser, options);
	if (run->describe)
		return describe_options(&parser, run->describe);
	add_options(&parser, common);
	add_refused(&parser, run->command->refused);
	take_word(run);
	while (run->argc && run->argv[0][0] == '-' && run->argv[0][1]) {
		const char *word = take_word(run);

		if (!strcmp(word, "--"))
			break;
		if (word[1] == '-' ? parse_name(&parser, word + 2) :
				     parse_letters(&parser, word + 1))
			return -1;
	}
	return 0;
}

int options__parse_all(struct invocation *run, const struct option *options)
{
	if (options__parse(run, options))
		return -1;
	if (run->argc)
		return error__usage(&run->err, "%s takes only options, but got '%s'.",
				    run->command->name, run->argv[0]);
	return 0;
}

void command__describe(const struct command *command, struct out *out, describe_t *describe)
{
	struct invocation run = { .command = command, .describe = describe, .out = OUT_MEMORY };

	notes__init(&run.notes, NULL);
	command->run(&run);
	notes__exit(&run.notes);
	out__bytes(out, run.out.bytes, run.out.size);
	out__exit(&run.out);
}
