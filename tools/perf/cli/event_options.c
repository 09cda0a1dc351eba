// SPDX-License-Identifier: GPL-2.0-only
#include "cli/event_options.h"

#include "request/event_syntax.h"

int event_options__add_events(void *requests, const char *list, struct error *err)
{
	return event_syntax__parse(requests, list, err);
}

int event_options__add_filter(void *requests, const char *filter, struct error *err)
{
	return event_syntax__add_filter(requests, filter, err);
}
