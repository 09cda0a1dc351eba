/* SPDX-License-Identifier: GPL-2.0-only */
/* These name memory, for the text and the JSON alike. All of it is safe to print. */
#ifndef FAULTLINE_FAULTS_NAMES_H
#define FAULTLINE_FAULTS_NAMES_H

#include "base/out.h"
#include "faults/memory/region.h"

/* With @owner, private anonymous memory is followed by its process. */
void fault_names__region(struct out *out, const struct region *region, bool owner);

const char *fault_names__region_kind(const struct region *region);

#endif /* FAULTLINE_FAULTS_NAMES_H */
