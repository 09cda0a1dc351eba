/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A child process that prints by the recorded formats which are not plain, so that whatever they do
 * to libtraceevent costs only their own text.
 */
#ifndef FAULTLINE_EVENT_PRINTER_H
#define FAULTLINE_EVENT_PRINTER_H

#include <sys/types.h>

#include "event/tracing.h"

/* All zeroes is one that has not been started. */
struct printer {
	pid_t pid;
	int socket;
	u32 failures;
};

/* Prints one field, or the whole sample for NULL. False, and nothing printed, if that failed. */
bool printer__print(struct printer *printer, const struct tracepoint *tracepoint,
		    const struct tracepoint_field *field, const struct sample *sample,
		    struct out *out);
void printer__stop(struct printer *printer);

#endif /* FAULTLINE_EVENT_PRINTER_H */
