/* SPDX-License-Identifier: GPL-2.0-only */
/* The number of records of each type, as `perf report --stats` prints it. */
#ifndef FAULTLINE_DUMP_STATS_H
#define FAULTLINE_DUMP_STATS_H

#include "base/out.h"
#include "perfdata/source.h"

/* Reads all of @source, from which nothing may have been read yet. */
int stats__print(struct out *out, struct source *source, struct error *err);

/* The same, after giving each record to @each, in time order. */
int stats__print_after(struct out *out, struct source *source,
		       void (*each)(struct out *, const struct recording *, const struct record *),
		       struct error *err);

#endif /* FAULTLINE_DUMP_STATS_H */
