/* SPDX-License-Identifier: GPL-2.0-only */
/* What the text and the JSON both call functions and regions. All of it is safe to print. */
#ifndef FAULTLINE_FAULTS_NAMES_H
#define FAULTLINE_FAULTS_NAMES_H

#include "faults/summary.h"
#include "base/out.h"

/* The symbol, or "[BINARY]" for code that has none. */
void fault_names__function(struct out *out, struct function function);

/* With @owner, anonymous memory is followed by its process. */
void fault_names__region(struct out *out, const struct region *region, bool owner);

const char *fault_names__region_kind(const struct region *region);

/* One line for the cause that took the most time, without its end. */
const char *fault_names__advice(const struct fault_summary *faults);

#endif /* FAULTLINE_FAULTS_NAMES_H */
