/* SPDX-License-Identifier: GPL-2.0-only */
/* Every record in hexadecimal and taken apart, as `perf report -D` prints it. */
#ifndef FAULTLINE_DUMP_DUMP_H
#define FAULTLINE_DUMP_DUMP_H

#include "base/out.h"
#include "perfdata/source.h"

/* Reads all of @source, from which nothing may have been read yet. */
int dump__print(struct out *out, struct source *source, struct error *err);

#endif /* FAULTLINE_DUMP_DUMP_H */
