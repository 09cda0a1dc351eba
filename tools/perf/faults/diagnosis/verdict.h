/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A verdict says what a fault's page needed (its cause), where its nanoseconds went (its waits), and
 * which explanation and remedy go with each of those (their findings).
 */
#ifndef FAULTLINE_FAULTS_DIAGNOSIS_VERDICT_H
#define FAULTLINE_FAULTS_DIAGNOSIS_VERDICT_H

#include <linux/perf_fault.h>

#include "base/types.h"

/* These follow the kernel's, which are in enum perf_fault_cause. */
enum {
	CAUSE_UNKNOWN = PERF_FAULT_CAUSE_OTHER + 1,
	CAUSES
};

/* A fault's waits are disjoint, and add up to its duration. */
enum wait {
	WAIT_RUNNING,
	WAIT_PREEMPTED,
	WAIT_IO,
	WAIT_LOCK,
	WAIT_USERFAULT,
	WAIT_RECLAIM,
	WAIT_COMPACTION,
	WAIT_WRITEBACK,
	WAIT_BLOCKED, /* asleep, for no known reason */
	WAIT_UNKNOWN, /* the records that would tell are missing */
	WAITS
};

/* faults/advice.c has the name, the evidence and the remedy of each. */
enum finding_id {
	FINDING_UNKNOWN,
	FINDING_GROWTH,
	FINDING_REFAULT,
	FINDING_ZERO_PAGE,
	FINDING_FORK_COPY,
	FINDING_SHARED_MEMORY,
	FINDING_MAP_CACHED,
	FINDING_COLD_READ,
	FINDING_THRASHING,
	FINDING_SWAP,
	FINDING_WRITEBACK,
	FINDING_LOCK,
	FINDING_USERFAULT,
	FINDING_RECLAIM,
	FINDING_COMPACTION,
	FINDING_PREEMPTED,
	FINDING_NUMA,
	FINDING_HUGE_PAGE,
	FINDING_SIGNALS,

	/* These are stalls outside faults, in the order of enum incident_kind. */
	FINDING_POPULATE,
	FINDING_FORK,
	FINDING_THROTTLED,

	/* These are about the whole run, and take no fault's time. */
	FINDING_INCOMPLETE,
	FINDING_NEGLIGIBLE,
	FINDINGS
};

struct verdict {
	u8 cause;
	u8 finding; /* of the fault's own work */
	/* These are the waits that the time measured as running, and as blocked, turned out to be. */
	u8 running, asleep;
	bool inferred; /* the finding does not follow from what the kernel said alone */
	bool waits_inferred;
};

/* Both take a wait as it was measured. */
enum wait verdict__wait(const struct verdict *verdict, enum wait measured);
enum finding_id verdict__finding(const struct verdict *verdict, enum wait measured);

const char *wait__name(enum wait wait);
const char *fault_cause__name(u8 cause);
const char *fault_result__name(u8 result);

#endif /* FAULTLINE_FAULTS_DIAGNOSIS_VERDICT_H */
