/* SPDX-License-Identifier: GPL-2.0-only */
/* The screen that `faultline faults` prints. */
#ifndef FAULTLINE_OUTPUT_FAULT_REPORT_H
#define FAULTLINE_OUTPUT_FAULT_REPORT_H

#include "analysis/fault_profile.h"
#include "base/out.h"

/* Each table gets at most @rows rows. */
void fault_report__print(struct out *out, struct fault_profile *faults, size_t rows);

#endif /* FAULTLINE_OUTPUT_FAULT_REPORT_H */
