/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file that a command writes its results to. It is opened before the work, so that a bad path is
 * found at once. It is emptied only when there are results, so that a failed run leaves an older
 * file as it was.
 */
#ifndef FAULTLINE_CLI_RESULT_FILE_H
#define FAULTLINE_CLI_RESULT_FILE_H

#include "base/out.h"

struct result_file {
	const char *path; /* NULL if no file was asked for */
	char *followed; /* @path with its links followed, while the file is open */
	struct out out;
	bool created, begun;
};

int result_file__open(struct result_file *file, struct error *err);

/* Empties the file. Print to @file->out after this. */
int result_file__begin(struct result_file *file, struct error *err);
int result_file__flush(struct result_file *file, struct error *err);
void result_file__close(struct result_file *file);

#endif /* FAULTLINE_CLI_RESULT_FILE_H */
