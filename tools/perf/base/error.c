// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/out.h"

static void append(struct error *err, const char *text)
{
	strncat(err->message, text, sizeof(err->message) - strlen(err->message) - 1);
}

static __printf(2, 0) void append_list(struct error *err, const char *format, va_list arguments)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	out__vmessage(&text, format, arguments);
	append(err, out__terminate(&text));
}

void error__fill(struct error *err, int status, int number, const char *format, ...)
{
	/* Built apart, since the old message may be one of the arguments. */
	struct error filled = { .status = status, .number = number };
	va_list arguments;

	va_start(arguments, format);
	append_list(&filled, format, arguments);
	va_end(arguments);
	if (number) {
		append(&filled, ": ");
		append(&filled, strerror(number));
		append(&filled, ".");
	}
	*err = filled;
}

void error__add_prefix(struct error *err, const char *format, ...)
{
	struct error longer = { .status = err->status, .number = err->number };
	va_list arguments;

	va_start(arguments, format);
	append_list(&longer, format, arguments);
	va_end(arguments);
	append(&longer, ": ");
	append(&longer, err->message);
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
