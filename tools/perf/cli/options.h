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
	OPTION_FLAG, /* the target is a bool */
	OPTION_STRING, /* the target is a const char * */
	OPTION_NUMBER, /* the target is a u64 */
	OPTION_MILLISECONDS, /* the target is a u64, which gets nanoseconds */
	OPTION_CALL, /* calls parse(), with NULL unless .value names a value */
	OPTION_CALL_ATTACHED, /* calls parse(); a value is optional, and attached: -xV, --name=V */
	OPTION_CALL_OPTIONAL, /* also takes the next word, unless that starts with '-' */
	OPTION_MORE, /* .target is a further array of options */
};

struct option {
	enum option_kind kind;
	char letter; /* 0 if it has no short form */
	const char *name; /* NULL if it has no long form */
	const char *value; /* what the help calls its value */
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
 * Reads options up to the first operand or "--", and leaves the operands in @run->argv. Returns 0
 * or -1. After --help it returns -1 with a status of STATUS_OK, which ends the run quietly.
 */
int options__parse(struct invocation *run, const struct option *options);

/* Parses as options__parse() does, and refuses any operand. */
int options__parse_all(struct invocation *run, const struct option *options);

#endif /* FAULTLINE_CLI_OPTIONS_H */
