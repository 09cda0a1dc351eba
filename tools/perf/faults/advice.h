/* SPDX-License-Identifier: GPL-2.0-only */
/* This is the table of findings: the name of each, how its evidence reads, and its remedy. */
#ifndef FAULTLINE_FAULTS_ADVICE_H
#define FAULTLINE_FAULTS_ADVICE_H

#include "faults/findings.h"

const char *finding__name(enum finding_id id);

/* Returns true if most of its time was put down to it by inference. */
static inline bool finding__is_inferred(const struct finding *finding)
{
	return finding->inferred_ns > finding->all.ns / 2 && finding->id != FINDING_UNKNOWN;
}

/* Writes the finding's evidence and advice. */
void finding__explain(struct finding *finding, const struct fault_coverage *coverage,
		      u64 page_size);

#endif /* FAULTLINE_FAULTS_ADVICE_H */
