/* SPDX-License-Identifier: GPL-2.0-only */
/* The page is one HTML file that needs no other. It holds export/page/ and the data as JSON. */
#ifndef FAULTLINE_EXPORT_PAGE_H
#define FAULTLINE_EXPORT_PAGE_H

#include "export/profile.h"
#include "faults/summary.h"

/* @faults is NULL for samples. Otherwise it must have its timeline, which this uses up. */
void page__print(struct out *out, struct profile *profile, struct fault_summary *faults);

#endif /* FAULTLINE_EXPORT_PAGE_H */
