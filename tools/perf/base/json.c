// SPDX-License-Identifier: GPL-2.0-only
#include "base/json.h"

static void start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		out__char(json->out, ',');
	if (key)
		out__format(json->out, "\"%s\":", key);
	json->needs_comma = true;
}

void json__open(struct json *json, const char *key, char bracket)
{
	start_value(json, key);
	out__char(json->out, bracket);
	json->needs_comma = false;
}

void json__close(struct json *json, char bracket)
{
	out__char(json->out, bracket);
	json->needs_comma = true;
}

void json__number(struct json *json, const char *key, u64 value)
{
	start_value(json, key);
	out__decimal(json->out, value, 0, ' ');
}

void json__text(struct json *json, const char *key, const char *text)
{
	struct out shown __cleanup(out__exit) = OUT_MEMORY;

	start_value(json, key);
	if (!text) {
		out__string(json->out, "null");
		return;
	}
	out__text(&shown, text);
	out__char(json->out, '"');
	for (size_t i = 0; i < shown.size; i++) {
		if (shown.bytes[i] == '"' || shown.bytes[i] == '\\')
			out__char(json->out, '\\');
		out__char(json->out, shown.bytes[i]);
	}
	out__char(json->out, '"');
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
