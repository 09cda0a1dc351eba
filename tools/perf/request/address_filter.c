// SPDX-License-Identifier: GPL-2.0-only
#include "request/address_filter.h"

#include <ctype.h>
#include <errno.h>

#include "base/out.h"
#include "base/text.h"
#include "binary/symbol_search.h"
#include "request/trace_pmu.h"

#define BLANKS " \t\r\n"
#define KERNEL_PREFIX "kernel:"
#define GLOBAL_SYMBOL U64_MAX
#define MATCHES_SHOWN 16

#define SYNTAX \
	"Write filter, start, stop or tracestop, then SYMBOL or ADDRESS [/ SIZE], then @ FILE."

static const struct action {
	const char *name, *kernel_name;
	bool is_range;
} actions[] = {
	{ "filter", "filter", true },
	{ "start", "start", false },
	{ "stop", "stop", false },
	{ "tracestop", "stop", true },
};

struct place {
	const char *symbol; /* NULL for a number */
	u64 number; /* of a symbol: which of that name, from 1; 0 if there must be only one */
};

struct rule {
	const struct action *action;
	struct place first, second;
	bool has_second;
	const char *file; /* NULL for an absolute address */
};

struct parser {
	const struct pmu *pmu;
	const char *at;
	struct arena words;
	struct out result;
};

static void parser__exit(struct parser *parser)
{
	arena__exit(&parser->words);
	out__exit(&parser->result);
}

static bool take_mark(struct parser *parser, char mark)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != mark)
		return false;
	parser->at++;
	return true;
}

/* Up to one of @ends. It may be empty. */
static const char *take_until(struct parser *parser, const char *ends)
{
	const char *start = parser->at + strspn(parser->at, BLANKS);

	parser->at = start + strcspn(start, ends);
	return arena__string(&parser->words, start, parser->at - start);
}

static const char *take_word(struct parser *parser)
{
	return take_until(parser, BLANKS ",/@#");
}

/* "kernel::name" is a C++ symbol. */
static bool take_kernel_prefix(struct parser *parser)
{
	const char *after = text__after(parser->at + strspn(parser->at, BLANKS), KERNEL_PREFIX);

	if (!after || *after == ':')
		return false;
	parser->at = after;
	return true;
}

static int parse_place(struct parser *parser, struct place *place, struct error *err)
{
	const char *word = take_word(parser);

	if (!*word)
		return error__usage(err, "a symbol or a number is missing.\n" SYNTAX);
	if (isdigit((u8)*word))
		return text__parse_u64(word, &place->number, err);
	place->symbol = word;
	if (!take_mark(parser, '#'))
		return 0;
	word = take_word(parser);
	if (strcasecmp(word, "g") != 0 && text__parse_u64(word, &place->number, err))
		return error__usage(err, "'#' takes a number, or g for the global symbol.");
	place->number = place->number ?: GLOBAL_SYMBOL;
	return 0;
}

static int parse_rule(struct parser *parser, struct rule *rule, bool in_kernel, struct error *err)
{
	if (parse_place(parser, &rule->first, err))
		return -1;
	rule->has_second = take_mark(parser, '/');
	if (rule->has_second && parse_place(parser, &rule->second, err))
		return -1;
	if (!take_mark(parser, '@'))
		return 0;
	rule->file = take_until(parser, BLANKS ",");
	if (in_kernel)
		return error__usage(err, "a " KERNEL_PREFIX " address is in no file.");
	return *rule->file ? 0 : error__usage(err, "a file must follow the '@'.");
}

static int explain_missing(const struct rule *rule, const char *name, const char *similar,
			   struct error *err)
{
	error__set(err, "%s has no function '%s'.", rule->file ?: "the kernel", name);
	if (!rule->file)
		return error__remedy(err, "For one in a program, write '%s @ FILE'.", name);
	if (similar)
		return error__remedy(err, "Did you mean '%s'?", similar);
	return error__remedy(err, "It may have been inlined, or the file stripped.");
}

static int explain_choice(const struct rule *rule, const struct place *place,
			  const struct symbol_matches *matches, struct error *err)
{
	size_t count = matches->list.count;

	error__set(err, "'%s' is %s: %s has %zu of that name.", place->symbol,
		   place->number ? "not there as asked" : "ambiguous", rule->file ?: "the kernel",
		   count);
	for (size_t i = 0; i < min_u64(count, MATCHES_SHOWN); i++)
		error__add_line(err, "  #%zu at %#llx, %s", i + 1, matches->list.items[i].start,
				matches->list.items[i].is_global ? "global" : "local");
	return error__remedy(err, "Choose one, as in '%s #1'.", place->symbol);
}

static int find_symbol(const struct symbol_search *search, const struct rule *rule,
		       const struct place *place, struct symbol_match *found, struct error *err)
{
	struct symbol_matches matches __cleanup(symbol_matches__exit) = {};
	size_t chosen = 0;

	symbol_search__find(search, place->symbol, &matches);
	if (!matches.list.count)
		return explain_missing(rule, place->symbol, matches.similar, err);
	for (size_t i = 0; i < matches.list.count; i++) {
		if (!place->number || place->number == i + 1 ||
		    (place->number == GLOBAL_SYMBOL && matches.list.items[i].is_global)) {
			*found = matches.list.items[i];
			chosen++;
		}
	}
	return chosen == 1 ? 0 : explain_choice(rule, place, &matches, err);
}

static int open_search(struct symbol_search *search, const struct parser *parser,
		       const struct rule *rule, struct error *err)
{
	char *kallsyms __autofree = xasprintf("%s/proc/kallsyms", parser->pmu->root);

	if (rule->file)
		return symbol_search__open_file(search, rule->file, err);
	if (!symbol_search__open_kernel(search, kallsyms, err))
		return 0;
	return error__remedy(err, "For a function in a program, write '%s @ FILE'.",
			     rule->first.symbol ?: rule->second.symbol);
}

static int resolve(const struct parser *parser, const struct rule *rule, struct symbol_match *range,
		   struct error *err)
{
	struct symbol_search search __cleanup(symbol_search__exit) = {};
	struct symbol_match last = {};

	*range = (struct symbol_match){ .start = rule->first.number };
	if ((rule->first.symbol || rule->second.symbol) && open_search(&search, parser, rule, err))
		return -1;
	if (rule->first.symbol && !strcmp(rule->first.symbol, "*")) {
		*range = symbol_search__everything(&search);
		if (rule->has_second || !rule->action->is_range)
			return error__usage(err, "'*' stands alone, after filter or tracestop.");
	} else if (rule->first.symbol && find_symbol(&search, rule, &rule->first, range, err)) {
		return -1;
	}

	if (rule->second.symbol) {
		if (find_symbol(&search, rule, &rule->second, &last, err))
			return -1;
		if (last.start < range->start)
			return error__usage(err, "'%s' comes before the start of the range.",
					    rule->second.symbol);
		range->size = last.start + last.size - range->start;
	} else if (rule->has_second || !rule->action->is_range) {
		range->size = rule->second.number;
	}
	if (rule->action->is_range && !range->size)
		return error__usage(err, "%s needs a size above 0, as in '%s %#llx / 0x100'.",
				    rule->action->name, rule->action->name, range->start);
	return 0;
}

static struct out *next_item(struct parser *parser)
{
	if (parser->result.size)
		out__char(&parser->result, ',');
	return &parser->result;
}

static int add_rule(struct parser *parser, const struct action *action, bool in_kernel,
		    struct error *err)
{
	struct rule rule = { .action = action };
	char *path __autofree = NULL;
	struct symbol_match range;

	if (parse_rule(parser, &rule, in_kernel, err))
		return -1;
	if (rule.file) {
		path = realpath(rule.file, NULL);
		if (!path)
			return error__system(err, errno, "cannot find %s", rule.file);
	}
	if (resolve(parser, &rule, &range, err))
		return -1;
	out__format(next_item(parser), "%s 0x%llx", action->kernel_name, range.start);
	if (range.size)
		out__format(&parser->result, "/0x%llx", range.size);

	/* The kernel would split a path at these. What was typed has none, and is as good to it. */
	if (path)
		out__format(&parser->result, "@%s", strpbrk(path, " ,\n") ? rule.file : path);
	return 0;
}

/* A PMU that we do not know may have any option, and the kernel is the judge of that. */
static int add_option(struct parser *parser, const char *word, struct error *err)
{
	const struct trace_pmu *trace_pmu = trace_pmu__find(parser->pmu->name);
	bool is_known = trace_pmu && trace_pmu->option && !strcmp(word, trace_pmu->option);
	u64 value;
	bool has_value = !text__parse_u64(take_word(parser), &value, err);

	if (!is_known && (trace_pmu || !has_value || !*word))
		return error__usage(err, "%s has no filter or option '%s'.\n" SYNTAX,
				    parser->pmu->name, *word ? word : parser->at);
	if (is_known && (!has_value || !value))
		return error__usage(err, "%s takes a number above 0.", word);
	out__format(next_item(parser), "%s %llu", word, value);
	return 0;
}

static const struct action *find_action(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (!strcmp(word, actions[i].name))
			return &actions[i];
	}
	return NULL;
}

static int refuse_sink(struct parser *parser, const char *start, struct error *err)
{
	parser->at = text__after(start, "sink") ?: start;
	parser->at += strspn(parser->at, BLANKS ":=@");
	return error__usage(err, "a sink is part of the event, not a filter.\nWrite -e %s/@%s/u.",
			    parser->pmu->name, take_word(parser));
}

static int add_item(struct parser *parser, struct error *err)
{
	const char *start = parser->at, *word;
	const struct action *action;

	if (take_kernel_prefix(parser))
		return add_rule(parser, find_action("filter"), true, err);
	word = take_until(parser, BLANKS ",/@#:=");
	if (!strcmp(word, "sink") || *start == '@')
		return refuse_sink(parser, start, err);
	action = find_action(word);
	if (!action)
		return add_option(parser, word, err);
	return add_rule(parser, action, take_kernel_prefix(parser), err);
}

/* In the kernel's string, a comma ends each item. */
static int check_count(const struct pmu *pmu, const char *filter, struct error *err)
{
	char *copy __autofree = xstrdup(filter);
	u64 most = pmu__filter_count(pmu), count = 0;
	char *rest = copy;

	for (char *item; (item = text__next(&rest, ","));)
		count += !!find_action(text__next(&item, " "));
	if (count <= most)
		return 0;
	return error__usage(err,
			    "too many address filters: %s takes %llu, and these are %llu.\n"
			    "'FIRST / LAST @ FILE' covers several functions with one.",
			    pmu->name, most, count);
}

int address_filter__add(struct event_request *request, const struct pmu *pmu, const char *text,
			struct error *err)
{
	struct parser parser __cleanup(parser__exit) = { pmu, text, .result = OUT_MEMORY };

	if (!pmu__filter_count(pmu) && !text__after(text, "sink"))
		return error__usage(err, "%s has no address filters.\nLeave out --filter.",
				    pmu->name);
	out__string(&parser.result, request->filter ?: "");
	while (*(parser.at += strspn(parser.at, BLANKS ","))) {
		if (add_item(&parser, err))
			return -1;
	}
	if (!parser.result.size)
		return error__usage(err, "the filter is empty.\n" SYNTAX);
	if (check_count(pmu, out__terminate(&parser.result), err))
		return -1;
	free(request->filter);
	request->filter = xstrdup(parser.result.bytes);
	return 0;
}
