/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out why the kernel would not open an event, and what the user can do about it. */
#ifndef FAULTLINE_CAPTURE_OPEN_REFUSAL_H
#define FAULTLINE_CAPTURE_OPEN_REFUSAL_H

#include "request/request.h"

/* True if errno @number says that this machine has no such event. */
bool refusal__is_unsupported(const struct event_request *request, int number);

/* Sets the error for an open on thread @tid (-1 for a CPU) that gave errno @number. */
int refusal__explain(const struct event_request *request, s32 tid, int number, struct error *err);

bool refusal__has_capability(int capability);

#endif /* FAULTLINE_CAPTURE_OPEN_REFUSAL_H */
