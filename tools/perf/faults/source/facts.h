/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fault recording's facts say what its records cannot: how long the run took, how often each event
 * fired, what the kernel's other counters saw, and what watching cost. perfdata/facts.h lists them.
 */
#ifndef FAULTLINE_FAULTS_SOURCE_FACTS_H
#define FAULTLINE_FAULTS_SOURCE_FACTS_H

#include "capture/capture.h"

/* With @with_cost, it takes some faults of its own, with the events and without them. */
struct capture_hook *fault_facts__new(struct recording *recording, const struct target *target,
				      bool with_cost);

#endif /* FAULTLINE_FAULTS_SOURCE_FACTS_H */
