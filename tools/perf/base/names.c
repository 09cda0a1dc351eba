// SPDX-License-Identifier: GPL-2.0-only
#include "base/names.h"

#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

#include "base/out.h"

struct name_key {
	u64 hash;
	u64 length;
};

const char *names__intern_bytes(struct names *names, const char *text, size_t length)
{
	struct name_key key = { XXH3_64bits(text, length), length };

	if (!names->count)
		table__init(&names->by_hash, sizeof(key), sizeof(char *));
	/* Different strings with one hash take consecutive keys. */
	for (;; key.hash++) {
		const char **name = table__get(&names->by_hash, &key, NULL);

		if (!*name) {
			*name = arena__string(&names->arena, text, length);
			names->count++;
		}
		if (!memcmp(*name, text, length))
			return *name;
	}
}

const char *names__intern(struct names *names, const char *text)
{
	return names__intern_bytes(names, text, strlen(text));
}

const char *names__format(struct names *names, const char *format, ...)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	va_list arguments;

	va_start(arguments, format);
	out__vformat(&text, format, arguments);
	va_end(arguments);
	return names__intern(names, out__terminate(&text));
}

void names__exit(struct names *names)
{
	arena__exit(&names->arena);
	table__exit(&names->by_hash);
	names->count = 0;
}
