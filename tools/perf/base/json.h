/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes JSON as it goes, so that no document has to fit in memory first. Each value takes the key
 * that it has in an object, or NULL if it is in an array or is the document itself.
 */
#ifndef FAULTLINE_BASE_JSON_H
#define FAULTLINE_BASE_JSON_H

#include "base/out.h"

struct json {
	struct out *out;
	bool indented; /* Each value gets a line of its own. */
	bool spaced; /* Colons and commas have spaces, as in the lines of `perf stat -j`. */
	bool needs_comma;
	u32 depth;
};

/* @bracket is one of {[ to open and one of }] to close. */
void json__open(struct json *json, const char *key, char bracket);
void json__close(struct json *json, char bracket);

void json__number(struct json *json, const char *key, u64 value);

/* Writes text from outside as out__text() shows it, or null for NULL. */
void json__text(struct json *json, const char *key, const char *text);

/* Writes a value that is JSON already. */
__printf(3, 4) void json__raw(struct json *json, const char *key, const char *format, ...);

/* Writes an array of @count times the same @value, which is JSON already. */
void json__repeat(struct json *json, const char *key, const char *value, size_t count);

/* Writes text from outside as a JSON string, for a caller that lays out its own lines. */
void json__quote(struct out *out, const char *text);

#endif /* FAULTLINE_BASE_JSON_H */
