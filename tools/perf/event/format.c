// SPDX-License-Identifier: GPL-2.0-only
/*
 *	format = "name:" WORD NL "ID:" NUMBER NL "format:" NL { field } NL { field } NL "print fmt:"
 *	field  = "field:" WORD { WORD | "*" } [ "[" TEXT "]" [ WORD ] ] ";"
 *		 "offset:" NUMBER ";" "size:" NUMBER ";" [ "signed:" NUMBER ";" ] NL
 */
#include "event/format.h"

#include <limits.h>

#include "base/limits.h"
#include "base/text.h"

#define ATTRIBUTE "__attribute__(("
#define LONGEST_DECLARATION 512

/* libtraceevent would read a number with a leading zero as octal. */
bool format__take_number(const char **at, u64 most, u64 *number)
{
	size_t length = format__take_word(at);
	const char *digits = *at - length;

	*number = strtoull(digits, NULL, 10);
	return length && strspn(digits, "0123456789") == length &&
	       (length == 1 || *digits != '0') && *number <= most;
}

/* Leaves out attributes, on which libtraceevent leaks, and the dots of ftrace's nested fields. */
static bool copy_words(struct out *outline, const char **at, struct format_field *field)
{
	size_t words = 0;

	for (;;) {
		size_t length;

		if (format__take(at, ATTRIBUTE)) {
			*at += strcspn(*at, ");\n");
			*at += strspn(*at, ")");
		} else if (words && format__take(at, "*")) {
			out__string(outline, " *");
			field->name_length = 0;
		} else if ((length = format__take_word(at))) {
			field->name = *at - length;
			field->name_length = length;
			out__format(outline, " %.*s", (int)length, field->name);
			words++;
			format__take(at, ".");
		} else {
			return words > 1 && field->name_length;
		}
	}
}

/* The size may be any constant expression. The name of a dynamic array comes after it. */
static bool copy_brackets(struct out *outline, const char **at, struct format_field *field)
{
	const char *start = *at;
	size_t length;

	while (format__take_word(at) || (**at && strchr("()+-*/<>", **at) && ++*at))
		;
	if (!format__take(at, "]"))
		return false;
	length = format__take_word(at);
	if (length) {
		field->name = *at - length;
		field->name_length = length;
	}
	out__format(outline, "[%.*s", (int)(*at - start), start);
	return true;
}

static bool copy_declaration(struct out *outline, const char **at, struct format_field *field)
{
	size_t start;

	if (strcspn(*at, "\n") > LONGEST_DECLARATION)
		return false;
	out__string(outline, "\tfield:");
	start = outline->size;
	if (!copy_words(outline, at, field))
		return false;
	field->is_dynamic = text__after(out__terminate(outline) + start, " __data_loc") ||
			    text__after(outline->bytes + start, " __rel_loc");
	field->is_array = format__take(at, "[");
	return (!field->is_array || copy_brackets(outline, at, field)) && format__take(at, ";");
}

static bool take_setting(const char **at, const char *name, u64 *value)
{
	return format__take(at, name) && format__take_number(at, RECORD_SIZE_MAX, value) &&
	       format__take(at, ";");
}

static bool copy_field(struct format *format, const char **at)
{
	struct format_field *field = vec__add(&format->fields);
	u64 offset, is_signed = 0;

	if (!format__take(at, "field:") || !copy_declaration(&format->outline, at, field) ||
	    !take_setting(at, "offset:", &offset) || !take_setting(at, "size:", &field->size))
		return false;
	/* For any other size, libtraceevent works out a length that may be negative. */
	if (field->is_dynamic && field->size != sizeof(u32))
		return false;
	if (!format__take(at, "\n") &&
	    !(take_setting(at, "signed:", &is_signed) && format__take(at, "\n")))
		return false;
	out__format(&format->outline, ";\toffset:%llu;\tsize:%llu;\tsigned:%llu;\n", offset,
		    field->size, is_signed);
	return true;
}

static bool copy_fields(struct format *format, const char **at)
{
	while (!format__take(at, "\n")) {
		if (format->fields.count == FORMAT_FIELDS_MAX || !copy_field(format, at))
			return false;
	}
	out__char(&format->outline, '\n');
	return true;
}

static bool copy_head(struct format *format, const char **at)
{
	size_t length = format__take(at, "name:") ? format__take_word(at) : 0;
	const char *name = *at - length;

	if (!length || !format__take(at, "\n") || !format__take(at, "ID:") ||
	    !format__take_number(at, INT_MAX, &format->id) || !format__take(at, "\n") ||
	    !format__take(at, "format:") || !format__take(at, "\n"))
		return false;
	out__format(&format->outline, "name: %.*s\nID: %llu\nformat:\n", (int)length, name,
		    format->id);
	return true;
}

bool format__read(struct format *format, const char *text)
{
	*format = (struct format){ .outline = OUT_MEMORY, .print = text };
	/* The fields that every event has come first, and then its own. */
	if (!copy_head(format, &format->print) || !copy_fields(format, &format->print) ||
	    !copy_fields(format, &format->print))
		return false;
	if (!format__take(&format->print, "print fmt:"))
		format->print = "";
	return !strstr(out__terminate(&format->outline), FORMAT_MACRO_SUFFIX);
}

void format__exit(struct format *format)
{
	vec__exit(&format->fields);
	out__exit(&format->outline);
}
