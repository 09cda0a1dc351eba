/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text that people type or save. Blank space, line ends of either kind and a byte-order mark
 * around a value mean nothing, and no locale applies: only drawing on a terminal uses one.
 */
#ifndef FAULTLINE_BASE_TEXT_H
#define FAULTLINE_BASE_TEXT_H

#include "base/error.h"

/* What parts the lines of a file, and the items of a list, which may be given one to a line. */
#define LINE_ENDS "\r\n"
#define LIST_SEPARATORS "," LINE_ENDS

const char *text__skip_blanks(const char *text);

/* Cuts blank space from both ends, in place. */
char *text__trim(char *text);

/* The same in a copy, to be freed. */
char *text__trimmed(const char *text);

/*
 * The next piece of *@rest up to one of @separators, trimmed in place; NULL after the last.
 * Empty pieces are skipped. With LINE_ENDS it gives the lines of a file.
 */
char *text__next(char **rest, const char *separators);

/* Fails if a file's @size bytes are not all text that these functions can read. */
int text__check_encoding(const char *text, size_t size, struct error *err);

/* The text of a file or pipe that the user has named, to be freed. */
char *text__load(const char *path, size_t limit, struct error *err);

/* What follows @prefix in @text, or NULL if it does not start so. */
const char *text__after(const char *text, const char *prefix);
bool text__ends_with(const char *text, const char *suffix);

/* Adds up the numbers that follow the first word of each line that starts with @prefix. */
u64 text__sum_lines(const char *text, const char *prefix);

/* Each of these takes the whole of @text, or fails with a usage error that quotes it. */

/* Decimal, or hexadecimal after 0x. */
int text__parse_u64(const char *text, u64 *value, struct error *err);

/* A decimal fraction such as 1.25, times @unit; exact, with no floating point. */
int text__parse_scaled(const char *text, u64 unit, u64 *value, struct error *err);

/* The same, where ns, us, ms or s may follow and overrides @unit_ns. */
int text__parse_duration(const char *text, u64 unit_ns, u64 *ns, struct error *err);

/* A number of bytes, which K, M or G may follow. */
int text__parse_size(const char *text, u64 *bytes, struct error *err);

/* The index of @text among @choices, or -1. */
int text__choose(const char *text, const char *const *choices, size_t count, struct error *err);

/* Finds the known word that a mistyped one was meant to be. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL if nothing was close */
	size_t distance;
};

void suggestion__consider(struct suggestion *suggestion, const char *word);

#endif /* FAULTLINE_BASE_TEXT_H */
