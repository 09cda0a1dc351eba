// SPDX-License-Identifier: GPL-2.0-only
#include "report/source_text.h"

#include "base/file.h"

#define LARGEST_SOURCE (32UL << 20)

void source_text__exit(struct source_text *source)
{
	vec__for_each(&source->files, file)
		free(file->text);
	vec__exit(&source->files);
	names__exit(&source->paths);
}

static const char *text_of(struct source_text *source, const char *path)
{
	path = names__intern(&source->paths, path);
	vec__for_each(&source->files, file) {
		if (file->path == path)
			return file->text;
	}
	vec__push(&source->files, { path, file__read(path, LARGEST_SOURCE, NULL) });
	return vec__last(&source->files)->text;
}

void source_text__quote(struct source_text *source, struct out *out, const char *path, u32 number)
{
	const char *at = number ? text_of(source, path) : NULL;

	for (; at && number > 1; number--) {
		at = strchr(at, '\n');
		at = at ? at + 1 : NULL;
	}
	if (!at)
		return;
	for (at += strspn(at, " \t"); !strchr("\r\n", *at); at += strspn(at, "\t")) {
		size_t length = strcspn(at, "\t\r\n");

		out__text_bytes(out, at, length);
		out__char(out, ' ');
		at += length;
	}
}
