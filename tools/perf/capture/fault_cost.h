/* SPDX-License-Identifier: GPL-2.0-only */
/* What the events cost the program, found by taking faults of our own with and without them. */
#ifndef FAULTLINE_CAPTURE_FAULT_COST_H
#define FAULTLINE_CAPTURE_FAULT_COST_H

#include "capture/request.h"

/*
 * The nanoseconds that the events, as they were opened, add to one fault; 0 if that cannot be
 * measured. Events for which @is_off holds are left out.
 */
u64 fault_cost__measure(const struct requests *opened,
			bool (*is_off)(const void *context, const struct event *event),
			const void *context);

#endif /* FAULTLINE_CAPTURE_FAULT_COST_H */
