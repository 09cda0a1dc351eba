/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The argument of -e:
 *
 *	list  = item { "," item }
 *	item  = event | [ NAME ] "{" event { "," event } "}" [ ":" MODIFIERS ]
 *	event = HEAD [ ":" MODIFIERS ] | HEAD "/" TERMS "/" [ MODIFIERS ]
 */
#ifndef FAULTLINE_REQUEST_EVENT_SYNTAX_H
#define FAULTLINE_REQUEST_EVENT_SYNTAX_H

#include "request/request.h"

int event_syntax__parse(struct requests *requests, const char *list, struct error *err);

/* Adds a condition to the filter of each event that the last list gave. */
int event_syntax__add_filter(struct requests *requests, const char *filter, struct error *err);

#endif /* FAULTLINE_REQUEST_EVENT_SYNTAX_H */
