/* SPDX-License-Identifier: GPL-2.0-only */
/* An open perf.data, up to its first record: the header, the attrs and the feature sections. */
#ifndef FAULTLINE_PERFDATA_INPUT_H
#define FAULTLINE_PERFDATA_INPUT_H

#include "base/notes.h"
#include "perfdata/recording.h"

struct input {
	int fd; /* at the first record */
	char *name; /* for messages */
	u64 start; /* of the records */
	u64 end; /* of the records; U64_MAX if they run to the end of the input */
	u64 cut_at; /* the size of a file that ends before its records do, or 0 */
	u64 whole_size; /* the size of a finished file that holds all its records, or 0 */
	struct recording *recording;
	struct notes *notes;
};

/* @path is as for reader__open(). Call input__close() after a failure too. */
int input__open(struct input *input, const char *path, struct recording *recording,
		struct notes *notes, struct error *err);
void input__close(struct input *input);

/*
 * Replaces a pipe with a temporary file. That has the @size bytes at @start, which have been read
 * already, at @offset, and then the rest. The input goes on after those bytes. It fails with errno.
 */
int input__spool(struct input *input, u64 offset, const u8 *start, size_t size);
const char *input__spool_folder(void);

/* Returns true if a file that was whole when it was opened has been written to since. */
bool input__has_changed(const struct input *input);

/* Says that there are more than EVENTS_MAX, and gives -1. */
int input__refuse_events(struct error *err);

#endif /* FAULTLINE_PERFDATA_INPUT_H */
