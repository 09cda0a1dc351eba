// SPDX-License-Identifier: GPL-2.0-only
#include "base/json.h"

#define INDENT 2

static void break_line(const struct json *json)
{
	if (!json->indented)
		return;
	out__char(json->out, '\n');
	out__repeat(json->out, ' ', INDENT * json->depth);
}

static void start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		out__string(json->out, json->spaced ? ", " : ",");
	if (json->depth)
		break_line(json);
	if (key)
		out__format(json->out, "\"%s\"%s", key,
			    json->spaced   ? " : " :
			    json->indented ? ": " :
					     ":");
	json->needs_comma = true;
}

void json__open(struct json *json, const char *key, char bracket)
{
	start_value(json, key);
	out__char(json->out, bracket);
	json->needs_comma = false;
	json->depth++;
}

void json__close(struct json *json, char bracket)
{
	json->depth--;
	if (json->needs_comma)
		break_line(json);
	out__char(json->out, bracket);
	json->needs_comma = true;
}

void json__number(struct json *json, const char *key, u64 value)
{
	start_value(json, key);
	out__decimal(json->out, value, 0, ' ');
}

void json__quote(struct out *out, const char *text)
{
	struct out shown __cleanup(out__exit) = OUT_MEMORY;

	out__text(&shown, text);
	out__char(out, '"');
	for (size_t i = 0; i < shown.size; i++) {
		if (shown.bytes[i] == '"' || shown.bytes[i] == '\\')
			out__char(out, '\\');
		out__char(out, shown.bytes[i]);
	}
	out__char(out, '"');
}

void json__text(struct json *json, const char *key, const char *text)
{
	start_value(json, key);
	if (text)
		json__quote(json->out, text);
	else
		out__string(json->out, "null");
}

void json__raw(struct json *json, const char *key, const char *format, ...)
{
	va_list arguments;

	start_value(json, key);
	va_start(arguments, format);
	out__vformat(json->out, format, arguments);
	va_end(arguments);
}

void json__repeat(struct json *json, const char *key, const char *value, size_t count)
{
	json__open(json, key, '[');
	while (count--) {
		start_value(json, NULL);
		out__string(json->out, value);
	}
	json__close(json, ']');
}
