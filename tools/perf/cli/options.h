/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Command-line options, read as perf reads them: bundled letters, -xVALUE, --name=VALUE,
 * --name VALUE, an unambiguous start of a name, and --no-name for a flag.
 */
#ifndef FAULTLINE_CLI_OPTIONS_H
#define FAULTLINE_CLI_OPTIONS_H

#include "base/error.h"

struct invocation;

enum option_kind {
	OPTION_END,
	OPTION_FLAG, /* bool */
	OPTION_STRING, /* const char * */
	OPTION_NUMBER, /* u64 */
	OPTION_MILLISECONDS, /* u64, in nanoseconds */
	OPTION_CALL, /* parse(), with a value if .value names one and NULL otherwise */
	OPTION_CALL_ATTACHED, /* the same; the value is optional, and only -xV or --name=V */
	OPTION_CALL_OPTIONAL, /* the same; the next word also counts, unless it starts with '-' */
	OPTION_MORE, /* .target is a further array of options */
};

struct option {
	enum option_kind kind;
	char letter; /* or 0 */
	const char *name; /* or NULL */
	const char *value; /* its name in the help */
	const char *help; /* NULL hides the option */
	void *target;
	int (*parse)(void *target, const char *value, struct error *err);
};

struct option_list {
	const struct option **items;
	size_t count, capacity;
};

static inline bool option__may_lack_value(const struct option *option)
{
	return option->kind == OPTION_CALL_ATTACHED || option->kind == OPTION_CALL_OPTIONAL;
}

/* clang-format off */
#define OPT_FLAG(letter, name, target, help) \
	{ OPTION_FLAG, letter, name, NULL, help, 1 ? (target) : (bool *)NULL, NULL }
#define OPT_STRING(letter, name, target, value, help) \
	{ OPTION_STRING, letter, name, value, help, 1 ? (target) : (const char **)NULL, NULL }
#define OPT_NUMBER(letter, name, target, value, help) \
	{ OPTION_NUMBER, letter, name, value, help, 1 ? (target) : (u64 *)NULL, NULL }
#define OPT_MILLISECONDS(letter, name, target, help) \
	{ OPTION_MILLISECONDS, letter, name, "MS", help, 1 ? (target) : (u64 *)NULL, NULL }
#define OPT_CALL(letter, name, target, value, help, parse) \
	{ OPTION_CALL, letter, name, value, help, target, parse }
#define OPT_CALL_ATTACHED(letter, name, target, value, help, parse) \
	{ OPTION_CALL_ATTACHED, letter, name, value, help, target, parse }
#define OPT_CALL_OPTIONAL(letter, name, target, value, help, parse) \
	{ OPTION_CALL_OPTIONAL, letter, name, value, help, target, parse }
#define OPT_MORE(options) { OPTION_MORE, 0, NULL, NULL, NULL, (void *)(options), NULL }
#define OPT_END() { OPTION_END, 0, NULL, NULL, NULL, NULL, NULL }
/* clang-format on */

/*
 * Reads options up to the first operand or "--", and leaves the operands in @run->argv.
 * Gives 0 or -1. After --help it gives -1 with a status of STATUS_OK, which ends the run quietly.
 */
int options__parse(struct invocation *run, const struct option *options);

/* The same, for a command that takes no operands. */
int options__parse_all(struct invocation *run, const struct option *options);

#endif /* FAULTLINE_CLI_OPTIONS_H */
