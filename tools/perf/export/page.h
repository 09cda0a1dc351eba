/* SPDX-License-Identifier: GPL-2.0-only */
/* One HTML file that needs no other: the files of export/page/, and the data as JSON. */
#ifndef FAULTLINE_EXPORT_PAGE_H
#define FAULTLINE_EXPORT_PAGE_H

#include "faults/summary.h"
#include "faults/timeline.h"
#include "export/named_stacks.h"

/* For the samples of an event, @faults and @timeline are NULL. It may be called once. */
void page__print(struct out *out, struct named_stacks *stacks, struct fault_summary *faults,
		 struct fault_timeline *timeline);

#endif /* FAULTLINE_EXPORT_PAGE_H */
