/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An error is a value that travels up to main(). A function that can fail takes one as its last
 * argument, fills it in, and returns -1 or NULL. The message says what failed, why, and what to do.
 * Only a format can start a new line in it: its arguments stay text, as with out__text().
 */
#ifndef FAULTLINE_BASE_ERROR_H
#define FAULTLINE_BASE_ERROR_H

#include "base/types.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_ERROR = 1,
	STATUS_USAGE = 2,
	STATUS_DAMAGED = 3, /* results were printed, but the input was cut short or damaged */
};

struct error {
	int status; /* the exit status that it calls for */
	int number; /* the errno behind it, or 0 */
	char message[2048];
};

__printf(4, 5) void error__fill(struct error *err, int status, int number, const char *format, ...);
__printf(2, 3) void error__add_prefix(struct error *err, const char *format, ...);
__printf(2, 3) void error__add_line(struct error *err, const char *format, ...);

static inline int error__failure(void)
{
	return -1;
}

/* All of these give -1, for `return error__set(err, ...);`. */
#define error__set(err, ...) (error__fill(err, STATUS_ERROR, 0, __VA_ARGS__), error__failure())
#define error__usage(err, ...) (error__fill(err, STATUS_USAGE, 0, __VA_ARGS__), error__failure())

/* Ends the message with ": ", the text of errno @number, and a full stop. */
#define error__system(err, number, ...) \
	(error__fill(err, STATUS_ERROR, number, __VA_ARGS__), error__failure())

/* Puts "CONTEXT: " in front of an error that is already set. */
#define error__context(err, ...) (error__add_prefix(err, __VA_ARGS__), error__failure())

/* Adds a line that says what to do. */
#define error__remedy(err, ...) (error__add_line(err, __VA_ARGS__), error__failure())

#endif /* FAULTLINE_BASE_ERROR_H */
