/* SPDX-License-Identifier: GPL-2.0-only */
/* These name the causes and results of faults, and settle the causes that depend on the whole run. */
#ifndef FAULTLINE_FAULTS_SOURCE_CAUSE_H
#define FAULTLINE_FAULTS_SOURCE_CAUSE_H

#include "faults/source/fault.h"
#include "perfdata/recording.h"

/* Replaces a cause that had to wait for the facts of the run. Others stay as they are. */
u8 fault_cause__settle(u8 cause, const struct recording *recording);

/* The cause must have been settled. */
const char *fault_cause__name(u8 cause);
const char *fault_result__name(u8 result);

#endif /* FAULTLINE_FAULTS_SOURCE_CAUSE_H */
