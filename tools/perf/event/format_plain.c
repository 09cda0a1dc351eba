// SPDX-License-Identifier: GPL-2.0-only
/*
 * The print formats that are safe in libtraceevent: it parses them without meeting an error, and
 * no data can make it divide by zero, read beyond a record's reach, or print without end.
 *
 *	print   = STRING { "," ( text | number | field [ "[" NUMBER "]" ] ) }, one for each conversion
 *	text    = STRING | field | "__get_str(" WORD ")" | "(" text ")" | sum "?" text ":" text
 *		| "__print_symbolic(" sum names ")" | "__print_flags(" sum "," STRING names ")"
 *	names   = "," "{" sum "," ( STRING | "((void *)0)" ) "}" [ names ], with no field
 *	number  = sum [ "?" operand ":" operand ]
 *	sum     = operand { OPERATOR operand }, with no division
 *	operand = [ "~" | "-" | "!" ] ( WORD | field | "(" number ")" | cast )
 *	cast    = "(" WORD { WORD } [ "*" ] ")" operand
 *	field   = "REC->" WORD
 */
#include <ctype.h>

#include "base/limits.h"
#include "base/text.h"
#include "event/format.h"

#define LONGEST_PLAIN (64 * 1024UL)
#define MOST_CONVERSIONS 64
#define MOST_DIGITS 3 /* in a width or a precision */
#define DEEPEST 128 /* libtraceevent recurses for each operator and parenthesis */
#define MOST_STEPS 100000 /* some text is read twice, to see what it is */

struct checker {
	const struct format *format;
	const char *at;
	size_t steps;
	bool constant; /* inside braces, where libtraceevent knows fewer operators */
};

typedef bool check_t(struct checker *checker, int depth);

static check_t check_number, check_text;

static bool take(struct checker *checker, const char *mark)
{
	return format__take(&checker->at, mark);
}

static bool may_descend(struct checker *checker, int depth)
{
	return depth < DEEPEST && ++checker->steps < MOST_STEPS;
}

/* libtraceevent joins adjacent strings, which would hide a conversion that spans two. */
static bool take_string(struct checker *checker)
{
	if (!take(checker, "\""))
		return false;
	for (; *checker->at != '"'; checker->at++) {
		if (*checker->at == '\\' && checker->at[1] && strchr("nt\"", checker->at[1]))
			checker->at++;
		else if (*checker->at == '\\' ||
			 (!isprint((u8)*checker->at) && !isspace((u8)*checker->at)))
			return false;
	}
	checker->at++;
	return true;
}

/* The first of that name, as libtraceevent would find it. One of no size runs to any length. */
static const struct format_field *take_field(struct checker *checker)
{
	size_t length = format__take_word(&checker->at);

	vec__for_each(&checker->format->fields, field) {
		if (field->name_length == length &&
		    !memcmp(field->name, checker->at - length, length))
			return field->size ? field : NULL;
	}
	return NULL;
}

/* As a whole argument alone: libtraceevent gives "[" no priority among the operators. */
static bool take_element(struct checker *checker)
{
	struct checker ahead = *checker;
	const struct format_field *field = take(&ahead, "REC->") ? take_field(&ahead) : NULL;
	u64 index;

	if (!field || !field->is_array || field->is_dynamic || !take(&ahead, "[") ||
	    !format__take_number(&ahead.at, RECORD_SIZE_MAX / field->size, &index) ||
	    !take(&ahead, "]"))
		return false;
	checker->at = ahead.at;
	return true;
}

/* Any word but those that libtraceevent gives a meaning. */
static bool take_atom(struct checker *checker)
{
	size_t length = format__take_word(&checker->at);
	const char *word = checker->at - length;

	return length && !text__after(word, "REC") && !text__after(word, "sizeof") &&
	       !text__after(word, "__print") && !text__after(word, "__get") &&
	       !text__after(word, "__builtin");
}

/* What follows the "(" of a cast. As in libtraceevent, it is one if an operand comes next. */
static bool take_type(struct checker *checker)
{
	struct checker ahead = *checker;

	do {
		if (!take_atom(&ahead))
			return false;
	} while (!take(&ahead, ")") && !take(&ahead, "*)") && !take(&ahead, "* )"));
	ahead.at += strspn(ahead.at, " ");
	if (*ahead.at != '(' && !format__word_length(ahead.at))
		return false;
	checker->at = ahead.at;
	return true;
}

/* libtraceevent would read two marks such as "&" and "&", or "-" and ">", as one. */
static bool take_operator(struct checker *checker, const char *const *marks)
{
	for (; *marks; marks++) {
		struct checker ahead = *checker;

		if (take(&ahead, *marks) && !strchr("+-|&<>=", *ahead.at)) {
			checker->at = ahead.at;
			return true;
		}
	}
	return false;
}

static bool check_operand(struct checker *checker, int depth)
{
	static const char *const signs[] = { "!", "~", "-", NULL };

	if (!may_descend(checker, depth))
		return false;
	take_operator(checker, signs + checker->constant);
	if (take(checker, "REC->"))
		return !checker->constant && take_field(checker);
	if (!take(checker, "("))
		return take_atom(checker);
	if (take_type(checker))
		return check_operand(checker, depth + 1);
	return check_number(checker, depth + 1) && take(checker, ")");
}

static bool check_sum(struct checker *checker, int depth)
{
	static const char *const for_constants[] = { "|", "&", "<<", ">>", "+", "-", NULL };
	static const char *const for_values[] = { "*", "==", "!=", "<=", ">=",
						  "<", ">",  "&&", "||", NULL };

	do {
		if (!check_operand(checker, depth++))
			return false;
	} while (take_operator(checker, for_constants) ||
		 (!checker->constant && take_operator(checker, for_values)));
	return true;
}

static bool check_number(struct checker *checker, int depth)
{
	if (!check_sum(checker, depth))
		return false;
	return checker->constant || !take(checker, "?") ||
	       (check_operand(checker, depth + 1) && take(checker, ":") &&
		check_operand(checker, depth + 1));
}

/* With the parenthesis that ends the call. */
static bool check_names(struct checker *checker, int depth)
{
	bool good;

	checker->constant = true;
	do {
		good = take(checker, ",") && take(checker, "{") && check_sum(checker, depth) &&
		       take(checker, ",") &&
		       (take(checker, "((void *)0)") || take_string(checker)) && take(checker, "}");
	} while (good && !take(checker, ")"));
	checker->constant = false;
	return good;
}

static bool check_simple_text(struct checker *checker, int depth)
{
	const struct format_field *field;

	if (take(checker, "REC->")) {
		field = take_field(checker);
		return field && !field->is_dynamic;
	}
	if (take(checker, "__get_str(")) {
		field = take_field(checker);
		return field && field->is_dynamic && take(checker, ")");
	}
	if (take(checker, "__print_symbolic("))
		return check_sum(checker, depth) && check_names(checker, depth);
	if (take(checker, "__print_flags("))
		return check_sum(checker, depth) && take(checker, ",") && take_string(checker) &&
		       check_names(checker, depth);
	if (take(checker, "("))
		return check_text(checker, depth) && take(checker, ")");
	return take_string(checker);
}

static bool check_text(struct checker *checker, int depth)
{
	const char *start = checker->at;

	if (!may_descend(checker, depth++))
		return false;
	if (check_sum(checker, depth) && take(checker, "?"))
		return check_simple_text(checker, depth) && take(checker, ":") &&
		       check_simple_text(checker, depth);
	checker->at = start;
	return check_simple_text(checker, depth);
}

static bool check_integer(struct checker *checker, int depth)
{
	return take_element(checker) || check_number(checker, depth);
}

/* libtraceevent checks the size of the field that it decodes. */
static bool check_decoded_field(struct checker *checker, int depth __maybe_unused)
{
	const struct format_field *field = take(checker, "REC->") ? take_field(checker) : NULL;

	return field && !field->is_dynamic;
}

/* The letters after %p choose among many decoders: of functions, addresses and UUIDs here. */
static check_t *choose_for_pointer(const char *letters)
{
	static const char *const of_fields[] = { "I4", "I6", "I6c", "ISpc", "M", "U" };
	size_t length = 0;

	while (isalnum((u8)letters[length]))
		length++;
	if (!length || (length == 1 && tolower(*letters) == 's'))
		return check_integer;
	for (size_t i = 0; i < ARRAY_SIZE(of_fields); i++) {
		if (strlen(of_fields[i]) == length && text__after(letters, of_fields[i]))
			return check_decoded_field;
	}
	return NULL;
}

/* Steps from after a '%' to the conversion's letter. Gives the check for its argument, or NULL. */
static check_t *take_conversion(const char **at)
{
	size_t flags = strspn(*at, "#0-"), digits = strspn(*at + flags, "0123456789"), size;

	*at += flags + digits;
	if (flags > MOST_DIGITS || digits > MOST_DIGITS)
		return NULL;
	if (**at == 's')
		return check_text;
	if (**at == 'p')
		return choose_for_pointer(*at + 1);
	size = **at == 'z' || **at == 'L' ? 1 : strspn(*at, "l") ?: strspn(*at, "h");
	*at += size;
	return size <= 2 && **at && strchr("diuxXo", **at) ? check_integer : NULL;
}

static bool check_arguments(struct checker *checker, const char *at, const char *end)
{
	for (int count = 0; (at = memchr(at, '%', end - at)); at++) {
		check_t *check;

		if (*++at == '%')
			continue;
		check = take_conversion(&at);
		if (!check || ++count > MOST_CONVERSIONS || !take(checker, ",") ||
		    !check(checker, 0))
			return false;
	}
	return true;
}

bool format__is_plain(const struct format *format)
{
	struct checker checker = { .format = format, .at = format->print };

	return strlen(format->print) <= LONGEST_PLAIN &&
	       !strstr(format->print, FORMAT_MACRO_SUFFIX) && take_string(&checker) &&
	       check_arguments(&checker, format->print, checker.at) &&
	       !checker.at[strspn(checker.at, " \n")];
}
