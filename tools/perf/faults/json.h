/* SPDX-License-Identifier: GPL-2.0-only */
/* What `faultline faults --json` writes. Documentation/using/faults.md describes the keys. */
#ifndef FAULTLINE_FAULTS_JSON_H
#define FAULTLINE_FAULTS_JSON_H

#include "base/json.h"
#include "faults/summary.h"
#include "base/out.h"

/* The tables are whole. Of the stacks, the costliest @stacks are given. */
void fault_json__print(struct out *out, struct fault_summary *faults, size_t stacks);

/* Adds the totals, the findings and the slowest faults to an open object. */
void fault_json__put_overview(struct json *json, struct fault_summary *faults);

#endif /* FAULTLINE_FAULTS_JSON_H */
