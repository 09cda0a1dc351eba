/* SPDX-License-Identifier: GPL-2.0-only */
/* Accounts for the faults that have no place in the tables. */
#ifndef FAULTLINE_FAULTS_SOURCE_COVERAGE_H
#define FAULTLINE_FAULTS_SOURCE_COVERAGE_H

#include "faults/source/roles.h"
#include "perfdata/recording.h"

/* What the stream itself showed. */
struct fault_tally {
	u64 first_time, last_time;
	u64 timed; /* faults whose duration is known */
	u64 resolved; /* those of them that rusage counts too */
	u64 quick; /* those of them below the threshold */
	u64 stackless; /* those of the rest that should have had a stack */
	u64 unended; /* entries without an end, and no loss to blame */
	u64 unpaired; /* ends without an entry that can be trusted */
	u64 lost_records;
};

struct fault_coverage {
	bool tracepoints;
	bool sees_user, sees_kernel, has_stacks;
	u64 first_time, elapsed_ns;
	u64 threshold_ns;
	u64 overhead_ns; /* an estimate of what watching added to the run; 0 if there is none */

	u64 quick; /* left out, for being below the threshold */
	u64 lost; /* ended, but their records were lost */
	u64 unfinished; /* only one end happened while we watched */
	u64 invisible; /* counted by rusage, but fired no event that we had */
	u64 stacks_dropped;
	bool lost_is_estimate, invisible_is_known;
};

struct fault_coverage fault_coverage__balance(const struct fault_tally *tally,
					      const struct fault_roles *roles,
					      const struct recording *recording, u64 threshold_ns);

#endif /* FAULTLINE_FAULTS_SOURCE_COVERAGE_H */
