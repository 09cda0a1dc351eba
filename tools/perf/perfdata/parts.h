/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * `perf record --threads` writes a folder. The file called data describes the recording, and each of
 * the recorder's threads writes its records to a part of its own: data.0, data.1 and so on.
 */
#ifndef FAULTLINE_PERFDATA_PARTS_H
#define FAULTLINE_PERFDATA_PARTS_H

#include "perfdata/scanner.h"

/* This is the name of a part, in its folder and in an archive. */
#define PART_NAME "data.%zu"

/* Returns a descriptor for a part of the recording and sets @place, or returns -1 with errno. */
int parts__open(const struct recording *recording, size_t index, struct archive_member *place);

/* Returns true if the recording has parts. */
bool parts__exist(const struct recording *recording);

/* @main is the input of the file called data. Returns NULL on failure. */
struct parts *parts__new(const struct input *main, struct error *err);
void parts__delete(struct parts *parts);

/* Gives the next record of the part that lags furthest behind, or false after the last of all. */
bool parts__next(struct parts *parts, struct scanned *record);

/* Takes the time of the record that was given last. */
void parts__note_time(struct parts *parts, u64 time);

#endif /* FAULTLINE_PERFDATA_PARTS_H */
