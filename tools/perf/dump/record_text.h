/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints records other than samples as perf does. */
#ifndef FAULTLINE_DUMP_RECORD_TEXT_H
#define FAULTLINE_DUMP_RECORD_TEXT_H

#include "base/out.h"
#include "event/record.h"

/* Prints one line: "PERF_RECORD_NAME" and the record's contents. */
void record__print(struct out *out, const struct record *record);

#endif /* FAULTLINE_DUMP_RECORD_TEXT_H */
