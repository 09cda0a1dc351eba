/* SPDX-License-Identifier: GPL-2.0-only */
/* Feeds a report from the running kernel, and at intervals lets it fade and has it shown. */
#ifndef FAULTLINE_REPORT_LIVE_PROFILE_H
#define FAULTLINE_REPORT_LIVE_PROFILE_H

#include "aggregate/decay.h"
#include "faults/source/meter.h"

/* These give 0 to go on, 1 to stop, or -1. */
struct live_viewer {
	/* After each interval. */
	int (*show)(struct live_viewer *viewer, struct error *err);
	/* Many times a second. */
	int (*poll)(struct live_viewer *viewer, struct error *err);
};

/* The caller sets the first two groups of members, and the rest start as zeroes. */
struct live_profile {
	struct decay decay;
	struct fault_meter *meter; /* NULL to take samples rather than faults */
	u64 interval_ns, first_interval_ns;

	/* A viewer may change these. */
	bool zero; /* keep nothing from one interval to the next */
	bool hide_kernel, hide_user;
	bool paused; /* take nothing in, and let nothing fade */

	u64 latest_ns; /* the length of the last interval; 0 during the first */
	u64 interval_start;
	struct live_viewer *viewer;
	struct fault_sink sink;
	int verdict; /* the viewer's last answer to the sink */
};

/*
 * Gives 1 if the viewer stopped it, or -1. Gives 0 when the records have ended, with the last of
 * them in the report and not yet shown. A histogram may not be used after its interval.
 */
int live_profile__run(struct live_profile *live, struct live_viewer *viewer, struct error *err);

#endif /* FAULTLINE_REPORT_LIVE_PROFILE_H */
