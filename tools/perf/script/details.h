/* SPDX-License-Identifier: GPL-2.0-only */
/* The less common fields of a `script` line. Each function prints those that @fields asks for. */
#ifndef FAULTLINE_SCRIPT_DETAILS_H
#define FAULTLINE_SCRIPT_DETAILS_H

#include "base/out.h"
#include "resolve/resolver.h"

struct script_details {
	struct resolver *resolver;
	const char *arch;
	size_t data_source_width; /* grows to the longest data source so far */
};

void script_details__print_misc(struct out *out, const struct perf_event_header *header);

/* The first prints the fields that come before the IP, and the second those after it. */
void script_details__print_access(struct script_details *details, struct out *out,
				  const struct item *item, u32 fields);
void script_details__print_rest(struct script_details *details, struct out *out,
				const struct item *item, u32 fields);

#endif /* FAULTLINE_SCRIPT_DETAILS_H */
