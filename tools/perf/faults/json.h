/* SPDX-License-Identifier: GPL-2.0-only */
/* What `faultline faults --json` writes. Documentation/using/faults.md describes the keys. */
#ifndef FAULTLINE_FAULTS_JSON_H
#define FAULTLINE_FAULTS_JSON_H

#include "faults/summary.h"
#include "base/out.h"

/* The tables are whole. Of the stacks, the costliest @stacks are given. */
void fault_json__print(struct out *out, struct fault_summary *faults, size_t stacks);

#endif /* FAULTLINE_FAULTS_JSON_H */
