/* SPDX-License-Identifier: GPL-2.0-only */
/* What the events cost the program, found by taking faults of our own with and without them. */
#ifndef FAULTLINE_FAULTS_SOURCE_COST_H
#define FAULTLINE_FAULTS_SOURCE_COST_H

#include "capture/live_events.h"

/*
 * The nanoseconds that the events, as they were opened, add to one fault; 0 if that cannot be
 * measured. @live is where they come from, or NULL.
 */
u64 fault_cost__measure(const struct requests *opened, const struct live_events *live);

#endif /* FAULTLINE_FAULTS_SOURCE_COST_H */
