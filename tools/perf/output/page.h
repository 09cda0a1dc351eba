/* SPDX-License-Identifier: GPL-2.0-only */
/* One HTML file that needs no other: the files of output/page/, and the data as JSON. */
#ifndef FAULTLINE_OUTPUT_PAGE_H
#define FAULTLINE_OUTPUT_PAGE_H

#include "analysis/fault_profile.h"
#include "analysis/fault_timeline.h"
#include "output/named_stacks.h"

/* For the samples of an event, @faults and @timeline are NULL. It may be called once. */
void page__print(struct out *out, struct named_stacks *stacks, struct fault_profile *faults,
		 struct fault_timeline *timeline);

#endif /* FAULTLINE_OUTPUT_PAGE_H */
