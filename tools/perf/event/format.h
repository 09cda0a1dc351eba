/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Checks a tracepoint format from a recording before libtraceevent sees it. That library trusts its
 * input: it crashes, leaks or runs for minutes on text that no kernel writes, and on some that does.
 */
#ifndef FAULTLINE_EVENT_FORMAT_H
#define FAULTLINE_EVENT_FORMAT_H

#include "base/out.h"
#include "base/vec.h"

/* libtraceevent turns some words that end so into strings, wherever they stand. */
#define FORMAT_MACRO_SUFFIX "_PR_FMT"

struct format_field {
	const char *name; /* in the text, with no NUL */
	size_t name_length;
	u64 size;
	bool is_array, is_dynamic;
};

struct format {
	u64 id;
	VEC(struct format_field) fields;
	struct out outline; /* all before the print format, which libtraceevent can be given */
	const char *print; /* in the text: what follows "print fmt: " */
};

/* False if @text is malformed. Call format__exit() either way. */
bool format__read(struct format *format, const char *text);
void format__exit(struct format *format);

/* True if libtraceevent can also be given the print format, and any data to print with it. */
bool format__is_plain(const struct format *format);

/* The length of the name or number at @text, as libtraceevent cuts them. */
static inline size_t format__word_length(const char *text)
{
	return strspn(text, "abcdefghijklmnopqrstuvwxyz_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* Steps over blanks and @mark, if that comes next. */
static inline bool format__take(const char **at, const char *mark)
{
	const char *start = *at + strspn(*at, " \t");

	if (strncmp(start, mark, strlen(mark)) != 0)
		return false;
	*at = start + strlen(mark);
	return true;
}

/* Steps over blanks and a name or number, and gives its length: it ends at *@at. */
static inline size_t format__take_word(const char **at)
{
	size_t length;

	*at += strspn(*at, " \t");
	length = format__word_length(*at);
	*at += length;
	return length;
}

/* Steps over blanks and a decimal number of at most @most. */
bool format__take_number(const char **at, u64 most, u64 *number);

#endif /* FAULTLINE_EVENT_FORMAT_H */
