/* SPDX-License-Identifier: GPL-2.0-only */
/* What `faultline diff` prints. */
#ifndef FAULTLINE_REPORT_COMPARISON_TEXT_H
#define FAULTLINE_REPORT_COMPARISON_TEXT_H

#include "report/comparison.h"
#include "faults/summary.h"

struct comparison_style {
	const char *separator; /* NULL to line the columns up */
	bool quiet, periods, formulas;
};

void comparison__print(struct out *out, const struct comparison *comparison,
		       const struct comparison_style *style);

/* A line on one recording's faults. @baseline may be @faults itself. */
void comparison__print_faults(struct out *out, const char *name, struct fault_summary *faults,
			      const struct fault_summary *baseline);

#endif /* FAULTLINE_REPORT_COMPARISON_TEXT_H */
