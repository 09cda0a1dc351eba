/* SPDX-License-Identifier: GPL-2.0-only */
/* What refines an event: the terms between its slashes, and the modifiers after it. */
#ifndef FAULTLINE_REQUEST_EVENT_TERMS_H
#define FAULTLINE_REQUEST_EVENT_TERMS_H

#include "request/pmu.h"

#define EVENT_MODIFIERS "ukhIGHpPSDWe"

/* True for the rNNN of a raw event. */
bool event_terms__parse_raw(const char *text, u64 *config);

/* Takes "name=value,flag,...". @pmu is NULL for an event that did not name one. */
int event_terms__apply(struct event_request *request, const struct pmu *pmu, const char *terms,
		       struct error *err);

int event_terms__apply_modifiers(struct event_request *request, const char *letters,
				 struct error *err);

#endif /* FAULTLINE_REQUEST_EVENT_TERMS_H */
