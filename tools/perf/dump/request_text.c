// SPDX-License-Identifier: GPL-2.0-only
#include "dump/request_text.h"

#include "dump/attr_text.h"

void requests__print(struct out *out, const struct requests *requests)
{
	vec__for_each(&requests->list, request) {
		out__text(out, request->event->name);
		out__string(out, ": ");
		attr__print(out, &request->event->attr, ": ");
		out__char(out, '\n');
		if (!request->filter)
			continue;
		out__string(out, "  filter: ");
		out__text(out, request->filter);
		out__char(out, '\n');
	}
}
