/* SPDX-License-Identifier: GPL-2.0-only */
/* Describes events as perf does. */
#ifndef FAULTLINE_DUMP_ATTR_TEXT_H
#define FAULTLINE_DUMP_ATTR_TEXT_H

#include "base/out.h"
#include "event/event.h"

/* Prints the members that are not zero, joined by ", ", with @equals before each value. */
void attr__print(struct out *out, const struct perf_event_attr *attr, const char *equals);

/* Prints "NAME{leader,member}" for the group that the event at index @leader leads. */
void group__print(struct out *out, const struct events *events, size_t leader);

#endif /* FAULTLINE_DUMP_ATTR_TEXT_H */
