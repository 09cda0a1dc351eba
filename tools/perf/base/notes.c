// SPDX-License-Identifier: GPL-2.0-only
#include "base/notes.h"

#include <stdarg.h>
#include <string.h>

#include "base/clock.h"
#include "base/tty.h"

/* More than this many are met only in a run without end, which must not grow. */
#define MOST_REMEMBERED 4096
#define LONGEST_NOTE 4096
#define LONGEST_LOG (16 * 1024UL)
/* Work that ends sooner shows no progress. */
#define PROGRESS_DELAY (500 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)

enum note_kind {
	NOTE_PLAIN,
	NOTE_WARNING,
	NOTE_DAMAGE,
};

void notes__init(struct notes *notes, FILE *stream)
{
	*notes = (struct notes){ .stream = stream, .log = OUT_MEMORY };
	pthread_mutex_init(&notes->lock, NULL);
}

void notes__exit(struct notes *notes)
{
	names__exit(&notes->said);
	out__exit(&notes->log);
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

static void erase_progress(struct notes *notes)
{
	if (notes->progress.shown)
		fputs("\r\033[K", notes->stream);
	notes->progress.shown = false;
}

void notes__start_progress(struct notes *notes)
{
	if (notes->stream && tty__is_interactive(fileno(notes->stream)))
		notes->progress.due_ns = clock__now(CLOCK_MONOTONIC) + PROGRESS_DELAY;
}

void notes__progress(struct notes *notes, const char *format, ...)
{
	char message[80];
	va_list arguments;
	u64 now;

	if (!notes->progress.due_ns || notes->quiet)
		return;
	now = clock__now(CLOCK_MONOTONIC);
	if (now < notes->progress.due_ns)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&notes->lock);
	/* A line that wrapped could not be erased. */
	fprintf(notes->stream, "\r%.*s\033[K", tty__size(fileno(notes->stream)).columns - 1,
		message);
	notes->progress = (struct progress){ now + PROGRESS_INTERVAL, true };
	pthread_mutex_unlock(&notes->lock);
}

void notes__end_progress(struct notes *notes)
{
	pthread_mutex_lock(&notes->lock);
	erase_progress(notes);
	notes->progress.due_ns = 0;
	pthread_mutex_unlock(&notes->lock);
}

static void say_once(struct notes *notes, enum note_kind kind, struct out *text)
{
	const char *message;
	size_t known;

	text->size = min_u64(text->size, LONGEST_NOTE);
	message = out__terminate(text);
	pthread_mutex_lock(&notes->lock);
	notes->damaged |= kind == NOTE_DAMAGE;
	if (notes->said.count == MOST_REMEMBERED)
		names__exit(&notes->said);
	known = notes->said.count;
	names__intern(&notes->said, message);
	if (notes->said.count > known && notes->stream && (kind != NOTE_PLAIN || !notes->quiet)) {
		erase_progress(notes);
		notes__print(notes->stream, message);
		if (notes->log.size < LONGEST_LOG)
			out__format(&notes->log, "%s\n", message);
	}
	pthread_mutex_unlock(&notes->lock);
}

static __printf(4, 0) void say(struct notes *notes, enum note_kind kind, const struct error *cause,
			       const char *format, va_list arguments)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	out__vmessage(&text, format, arguments);
	if (cause)
		out__format(&text, ": %s", cause->message);
	say_once(notes, kind, &text);
}

void notes__add_lines(struct notes *notes, struct out *lines)
{
	say_once(notes, NOTE_PLAIN, lines);
}

void notes__add(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, NOTE_PLAIN, NULL, format, arguments);
	va_end(arguments);
}

void notes__warn(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, NOTE_WARNING, NULL, format, arguments);
	va_end(arguments);
}

void notes__damage(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, NOTE_DAMAGE, NULL, format, arguments);
	va_end(arguments);
}

void notes__add_error(struct notes *notes, const struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(notes, NOTE_PLAIN, err, format, arguments);
	va_end(arguments);
}

void notes__read_log(struct notes *notes, struct out *out)
{
	pthread_mutex_lock(&notes->lock);
	out__bytes(out, notes->log.bytes, notes->log.size);
	pthread_mutex_unlock(&notes->lock);
}
