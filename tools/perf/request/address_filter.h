/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns an address filter as people write it into the string that the kernel takes. */
#ifndef FAULTLINE_REQUEST_ADDRESS_FILTER_H
#define FAULTLINE_REQUEST_ADDRESS_FILTER_H

#include "request/pmu.h"

/*
 * Adds to the request's filter. @text is a list of these, with or without commas:
 *
 *	filter|start|stop|tracestop PLACE [/ PLACE] [@ FILE]
 *	[ACTION] kernel:ADDRESS[/SIZE]
 *	OPTION NUMBER
 *
 * A PLACE is a number, a symbol with an optional #N or #g, or, as the first one, *.
 */
int address_filter__add(struct event_request *request, const struct pmu *pmu, const char *text,
			struct error *err);

#endif /* FAULTLINE_REQUEST_ADDRESS_FILTER_H */
