/* SPDX-License-Identifier: GPL-2.0-only */
/* These are the names that the text and the JSON both use. All of it is safe to print. */
#ifndef FAULTLINE_FAULTS_NAMES_H
#define FAULTLINE_FAULTS_NAMES_H

#include "faults/summary.h"
#include "base/out.h"

/* Prints the symbol, or "[BINARY]" for code that has none. */
void fault_names__function(struct out *out, struct function function);

/* With @owner, anonymous memory is followed by its process. */
void fault_names__region(struct out *out, const struct region *region, bool owner);

const char *fault_names__region_kind(const struct region *region);

/* Returns one line of advice for the cause that took the most time, or NULL without faults. */
const char *fault_names__advice(const struct fault_summary *faults);

#endif /* FAULTLINE_FAULTS_NAMES_H */
