/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's tracepoints, as tracefs shows them. We never mount it. */
#ifndef FAULTLINE_HOST_TRACEFS_H
#define FAULTLINE_HOST_TRACEFS_H

#include "base/string_list.h"
#include "event/tracing.h"

/* Its events folder, to be freed. Fails with a number of EACCES, and says how to get at it. */
char *tracefs__find_events(const char *root, struct error *err);

/* Adds the "SYSTEM:NAME" of each tracepoint that matches both globs. */
void tracefs__list(const char *events, const char *system, const char *name,
		   struct string_list *found);

/* The text of a tracepoint's format, to be freed; NULL and errno on failure. */
char *tracefs__read_format(const char *events, const char *system, const char *name);

/* Gives @tracing what a recording says about tracing as a whole. */
void tracefs__read_headers(const char *events, struct tracing *tracing);

#endif /* FAULTLINE_HOST_TRACEFS_H */
