/* SPDX-License-Identifier: GPL-2.0-only */
/* Things that the user should know and that do not stop the command. Each is said once. */
#ifndef FAULTLINE_BASE_NOTES_H
#define FAULTLINE_BASE_NOTES_H

#include <pthread.h>
#include <stdio.h>

#include "base/names.h"
#include "base/out.h"

/* The line that says how far long work has come. */
struct progress {
	u64 due_ns; /* when it may next be drawn; 0 for never */
	bool shown;
};

struct notes {
	FILE *stream; /* NULL to say nothing */
	bool quiet; /* say only warnings and what is damaged */
	bool damaged; /* the command must end with STATUS_DAMAGED */
	struct progress progress;
	struct names said;
	struct out log; /* the first of those that were printed, each with a line end */
	pthread_mutex_t lock;
};

void notes__init(struct notes *notes, FILE *stream);
void notes__exit(struct notes *notes);

/* These may be called from any thread. Arguments stay text, as in an error. */
__printf(2, 3) void notes__add(struct notes *notes, const char *format, ...);
/* This one is said even with -q, since it tells of a loss that cannot be made good later. */
__printf(2, 3) void notes__warn(struct notes *notes, const char *format, ...);
__printf(2, 3) void notes__damage(struct notes *notes, const char *format, ...);

/* Says one note of several lines, in which the caller has used out__text() for outside text. */
void notes__add_lines(struct notes *notes, struct out *lines);

/* Says "CONTEXT: " and the message of an error that the command has worked around. */
__printf(3, 4) void notes__add_error(struct notes *notes, const struct error *err,
				     const char *format, ...);

/* Adds the log to @out. */
void notes__read_log(struct notes *notes, struct out *out);

/* Writes "faultline: MESSAGE" with no control character but line ends. */
void notes__print(FILE *stream, const char *message);

/* Lets progress be shown from a moment on, if the stream is a terminal. */
void notes__start_progress(struct notes *notes);
/* Replaces the line of progress. It is cheap enough to call every few thousand records. */
__printf(2, 3) void notes__progress(struct notes *notes, const char *format, ...);
/* Takes the line away for good. Call it before anything else writes to the terminal. */
void notes__end_progress(struct notes *notes);

#endif /* FAULTLINE_BASE_NOTES_H */
