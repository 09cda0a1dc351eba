/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lists or counts a recording's raw records. Both functions read all of @source, from which nothing
 * may have been read yet, and return 0 or -1.
 */
#ifndef FAULTLINE_DUMP_DUMP_H
#define FAULTLINE_DUMP_DUMP_H

#include "base/out.h"
#include "perfdata/source.h"

/* Prints every record in hexadecimal and taken apart, as `perf report -D` does. */
int dump__print(struct out *out, struct source *source, struct error *err);

/* Prints the number of records of each type, as `perf report --stats` does. */
int dump__print_stats(struct out *out, struct source *source, struct error *err);

#endif /* FAULTLINE_DUMP_DUMP_H */
