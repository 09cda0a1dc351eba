/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as perf describes them: the members of an attr that are not zero, and groups. */
#ifndef FAULTLINE_DUMP_ATTR_TEXT_H
#define FAULTLINE_DUMP_ATTR_TEXT_H

#include "base/out.h"
#include "event/event.h"

/* Members are joined by ", ", and @equals goes between a name and its value. */
void attr__print(struct out *out, const struct perf_event_attr *attr, const char *equals);

/* "NAME{leader,member}", for the group that the event at index @leader leads. */
void group__print(struct out *out, const struct events *events, size_t leader);

#endif /* FAULTLINE_DUMP_ATTR_TEXT_H */
