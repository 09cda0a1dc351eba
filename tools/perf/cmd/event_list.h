/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of `list`. */
#ifndef FAULTLINE_CMD_EVENT_LIST_H
#define FAULTLINE_CMD_EVENT_LIST_H

#include "base/out.h"
#include "request/catalog.h"

/* @choice is a kind such as "sw", a glob, part of a name, or NULL for all. Gives the line count. */
size_t event_list__print(struct out *out, const struct catalog *catalog, const char *choice);

/* False if @choice names a kind of event other than tracepoints. */
bool event_list__wants_tracepoints(const char *choice);

#endif /* FAULTLINE_CMD_EVENT_LIST_H */
