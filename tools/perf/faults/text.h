/* SPDX-License-Identifier: GPL-2.0-only */
/* This is the screen that `faultline faults` prints. */
#ifndef FAULTLINE_FAULTS_TEXT_H
#define FAULTLINE_FAULTS_TEXT_H

#include "faults/summary.h"
#include "base/out.h"

/* Each table gets at most @rows rows. */
void fault_text__print(struct out *out, struct fault_summary *faults, size_t rows);

/*
 * These are the parts of it that the web page repeats, in whole lines. The scope says that the report
 * is of a part of the run, or why it has no faults. The caveats say what the figures leave out.
 */
void fault_text__print_headline(struct out *out, const struct fault_summary *faults);
void fault_text__print_scope(struct out *out, const struct fault_summary *faults);
void fault_text__print_caveats(struct out *out, const struct fault_summary *faults);

/* If there were stalls outside faults, this lists them between @before and @after. */
void fault_text__print_other_stalls(struct out *out, const struct findings *findings,
				    const char *before, const char *after);

#endif /* FAULTLINE_FAULTS_TEXT_H */
