/* SPDX-License-Identifier: GPL-2.0-only */
/* A record other than a sample, as perf prints it. */
#ifndef FAULTLINE_DUMP_RECORD_TEXT_H
#define FAULTLINE_DUMP_RECORD_TEXT_H

#include "base/out.h"
#include "event/record.h"

/* "PERF_RECORD_NAME", its contents, and a line end. */
void record__print(struct out *out, const struct record *record);

#endif /* FAULTLINE_DUMP_RECORD_TEXT_H */
