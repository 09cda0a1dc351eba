/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads perf.data, in file or pipe mode. */
#ifndef FAULTLINE_PERFDATA_READER_H
#define FAULTLINE_PERFDATA_READER_H

#include "base/notes.h"
#include "perfdata/source.h"

/*
 * "-" is standard input. NULL is perf's default: standard input if that is a pipe, or else
 * perf.data. Damage after the header goes to notes__damage(), and ends the records early.
 */
struct source *reader__open(const char *path, struct notes *notes, struct error *err);

#endif /* FAULTLINE_PERFDATA_READER_H */
