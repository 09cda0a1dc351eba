/* SPDX-License-Identifier: GPL-2.0-only */
/* This quotes lines of source files, which are looked for where they were compiled. */
#ifndef FAULTLINE_REPORT_SOURCE_TEXT_H
#define FAULTLINE_REPORT_SOURCE_TEXT_H

#include "base/names.h"
#include "base/out.h"
#include "base/vec.h"

struct source_file {
	const char *path;
	char *text; /* NULL if it could not be read */
};

/* All zeroes is one that has read no file yet. */
struct source_text {
	struct names paths;
	VEC(struct source_file) files;
};

void source_text__exit(struct source_text *source);

/* Prints a line without its indentation, or nothing if it cannot be read. */
void source_text__quote(struct source_text *source, struct out *out, const char *path, u32 number);

#endif /* FAULTLINE_REPORT_SOURCE_TEXT_H */
