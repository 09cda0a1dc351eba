// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __printf(2, 0) void append_list(struct error *err, const char *format, va_list arguments)
{
	size_t used = strlen(err->message);

	vsnprintf(err->message + used, sizeof(err->message) - used, format, arguments);
}

static __printf(2, 3) void append(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_list(err, format, arguments);
	va_end(arguments);
}

void error__fill(struct error *err, int status, int number, const char *format, ...)
{
	/* Built apart, since the old message may be one of the arguments. */
	struct error filled = { .status = status, .number = number };
	va_list arguments;

	va_start(arguments, format);
	append_list(&filled, format, arguments);
	va_end(arguments);
	if (number)
		append(&filled, ": %s.", strerror(number));
	*err = filled;
}

void error__add_prefix(struct error *err, const char *format, ...)
{
	struct error longer = { .status = err->status, .number = err->number };
	va_list arguments;

	va_start(arguments, format);
	append_list(&longer, format, arguments);
	va_end(arguments);
	append(&longer, ": %s", err->message);
	*err = longer;
}

void error__add_line(struct error *err, const char *format, ...)
{
	va_list arguments;

	append(err, "\n");
	va_start(arguments, format);
	append_list(err, format, arguments);
	va_end(arguments);
}
