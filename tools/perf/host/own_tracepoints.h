/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints of the Faultline series that users can open without tracefs. */
#ifndef FAULTLINE_HOST_OWN_TRACEPOINTS_H
#define FAULTLINE_HOST_OWN_TRACEPOINTS_H

#include "base/string_list.h"

#define OWN_TRACEPOINTS_SYSTEM "exceptions"

/* True for the "SYSTEM:NAME" of any tracepoint that only the series has. */
bool own_tracepoints__include(const char *name);

/* The name in OWN_TRACEPOINTS_SYSTEM that a mistyped "SYSTEM:NAME" is nearest to, or NULL. */
const char *own_tracepoints__suggest(const char *name);

bool own_tracepoints__are_present(const char *root);

/* Adds the "SYSTEM:NAME" of those that the kernel publishes and that match both globs. */
void own_tracepoints__list(const char *root, const char *system, const char *name,
			   struct string_list *found);

/* What tracefs would give as its format, to be freed; NULL if the kernel does not publish it. */
char *own_tracepoints__format(const char *root, const char *system, const char *name);

#endif /* FAULTLINE_HOST_OWN_TRACEPOINTS_H */
