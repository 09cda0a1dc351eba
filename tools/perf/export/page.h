/* SPDX-License-Identifier: GPL-2.0-only */
/* The page is one HTML file that needs no other. It holds export/page/ and the data as JSON. */
#ifndef FAULTLINE_EXPORT_PAGE_H
#define FAULTLINE_EXPORT_PAGE_H

#include "export/cube.h"
#include "export/profile.h"
#include "faults/summary.h"

/*
 * Runs @aggregator to its end, and sums its observations into @cube. If they are @meter's faults, it
 * also fills in @faults. Otherwise @meter is NULL.
 */
int page__collect(struct cube *cube, struct fault_summary *faults, struct aggregator *aggregator,
		  const struct fault_meter *meter, struct error *err);

/* @faults is NULL for samples. The page repeats the notes that the command has given. */
void page__print(struct out *out, const struct cube *cube, struct profile *profile,
		 struct fault_summary *faults, struct notes *notes);

#endif /* FAULTLINE_EXPORT_PAGE_H */
