/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes JSON as it goes, for documents too large to build in memory first. Each value takes the
 * key that it has in an object, or NULL in an array.
 */
#ifndef FAULTLINE_BASE_JSON_H
#define FAULTLINE_BASE_JSON_H

#include "base/out.h"

struct json {
	struct out *out;
	bool needs_comma;
};

/* @bracket is one of {[ to open and one of }] to close. */
void json__open(struct json *json, const char *key, char bracket);
void json__close(struct json *json, char bracket);

void json__number(struct json *json, const char *key, u64 value);

/* Text from outside, as out__text() shows it. NULL gives null. */
void json__text(struct json *json, const char *key, const char *text);

/* A value that is JSON already. */
__printf(3, 4) void json__raw(struct json *json, const char *key, const char *format, ...);

/* An array of @count times the same @value, which is JSON already. */
void json__repeat(struct json *json, const char *key, const char *value, size_t count);

#endif /* FAULTLINE_BASE_JSON_H */
