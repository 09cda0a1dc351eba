/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fault recording's facts say what its records cannot: how long the run took, how often each event
 * fired, and what the kernel's other counters saw. perfdata/facts.h lists them.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_FACTS_H
#define FAULTLINE_FAULTS_SOURCE_FACTS_H

#include "capture/capture.h"

struct capture_hook *fault_facts__new(struct recording *recording, const struct target *target);

#endif /* FAULTLINE_FAULTS_SOURCE_FACTS_H */
