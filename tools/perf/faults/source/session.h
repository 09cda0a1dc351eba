/* SPDX-License-Identifier: GPL-2.0-only */
/* A fault session is a capture that times page faults, by the best source that works. */
#ifndef FAULTLINE_FAULTS_SOURCE_SESSION_H
#define FAULTLINE_FAULTS_SOURCE_SESSION_H

#include "faults/source/source.h"

struct fault_session_options {
	const struct fault_source *source; /* NULL for the first that works */
	struct call_graph stacks;
	bool all_stacks; /* copy the stack of every fault, even in a storm */
	u64 threshold_ns;
	const struct quick_sink *quick; /* if the source can use it, it sets the threshold */
	bool ignores_memory; /* see struct fault_plan */
	bool stalls; /* also watch reclaim and compaction, if this user may */
	bool measure_cost; /* find out what the events add to a fault */

	/* If not NULL, this adds the caller's own events to each plan that is tried. */
	int (*plan_more)(void *context, struct requests *requests, const struct call_graph *stacks,
			 struct error *err);
	void *context;
};

/* @recording has been initialised, is emptied for each try, and must outlive the capture. */
struct capture *fault_session__open(struct recording *recording,
				    const struct capture_options *capture,
				    const struct fault_session_options *options,
				    struct notes *notes, struct error *err);

#endif /* FAULTLINE_FAULTS_SOURCE_SESSION_H */
