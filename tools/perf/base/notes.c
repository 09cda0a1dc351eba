// SPDX-License-Identifier: GPL-2.0-only
#include "base/notes.h"

#include <stdarg.h>
#include <string.h>

#include "base/out.h"

void notes__init(struct notes *notes, FILE *stream)
{
	*notes = (struct notes){ .stream = stream };
	pthread_mutex_init(&notes->lock, NULL);
}

void notes__exit(struct notes *notes)
{
	names__exit(&notes->said);
	pthread_mutex_destroy(&notes->lock);
}

void notes__print(FILE *stream, const char *message)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	out__string(&text, "faultline: ");
	do {
		size_t length = strcspn(message, "\n");

		out__text_bytes(&text, message, length);
		out__char(&text, '\n');
		message += length;
	} while (*message && *++message);
	fputs(out__terminate(&text), stream);
}

static __printf(3, 0) void say(struct notes *notes, bool damage, const char *format,
			       va_list arguments)
{
	char message[2048];
	size_t known;

	vsnprintf(message, sizeof(message), format, arguments);
	pthread_mutex_lock(&notes->lock);
	notes->damaged |= damage;
	known = notes->said.count;
	names__intern(&notes->said, message);
	if (notes->said.count > known && notes->stream && (damage || !notes->quiet))
		notes__print(notes->stream, message);
	pthread_mutex_unlock(&notes->lock);
}

void notes__add(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, false, format, arguments);
	va_end(arguments);
}

void notes__damage(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, true, format, arguments);
	va_end(arguments);
}
