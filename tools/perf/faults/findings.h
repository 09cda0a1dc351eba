/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A finding is a share of the lost time that has one explanation and one remedy. Faults are summed by
 * their case as they arrive, and the findings follow from those sums once the cases can be judged.
 */
#ifndef FAULTLINE_FAULTS_FINDINGS_H
#define FAULTLINE_FAULTS_FINDINGS_H

#include "faults/allocator.h"
#include "faults/source/meter.h"

struct amount {
	u64 faults, ns;
	u64 bytes; /* that the faults made usable */
	u64 distinct_bytes; /* the same, but with each page counted once */
};

struct finding {
	enum finding_id id;
	struct amount all;
	struct amount by_pattern[PATTERNS];
	u64 max_ns;
	u64 inferred_ns;
	bool is_trivial; /* it is negligible by itself, and so gets no advice */
	u64 programs, forks; /* those that had its faults, and how often they forked */
	u64 small_faults; /* those in programs that each had few of them */
	u64 children, execs; /* the forks that it involves, and how many of them soon called exec */
	const struct incident_sum
		*culprit; /* the largest stall, holder or release behind it, or NULL */
	struct function culprit_code;
	u64 stalls; /* how many there were, if it is about stalls outside faults */
	u64 io_throttled_ns; /* the part of those that the I/O controller imposed */
	const char *limited_cgroup; /* the one that reclaim was last for, or NULL */
	struct map_change holder; /* a thread that held the lock, or zeroes */

	/* These took more of its time than any other. The code is the innermost of the program's own. */
	struct function code;
	u32 code_frame; /* the costliest place in it */
	const struct region *region;
	enum allocator allocator;
	u64 code_ns, region_ns;

	char *evidence, *advice; /* both are safe to print */
};

struct wait_row {
	enum wait wait;
	struct amount amount;
};

struct findings {
	struct table by_case, by_code, by_region, by_program;
	struct table
		headers; /* from a region to the code and the time of the first fault in its header */
	VEC(struct amount)
	blamed; /* by the position of a release or a holder: the faults that it explains */

	/* findings__conclude() fills in the rest. */
	VEC(struct finding) list; /* in the order of the report */
	VEC(struct wait_row) waits; /* those that took any time, the longest first */
	VEC(struct incident_sum) incidents; /* those that cost the most first */
	u64 limited_cgroup;
	bool is_incomplete;
	u64 page_size;
};

void findings__init(struct findings *findings);
void findings__exit(struct findings *findings);
void findings__add(struct findings *findings, const struct fault *fault);
void findings__conclude(struct findings *findings, struct resolver *resolver,
			const struct fault_coverage *coverage);

/* After that, these tell what time each cause took in each frame, or in each region. */
void findings__visit_frames(const struct findings *findings,
			    void (*visit)(void *context, u32 frame, u8 cause, u64 ns),
			    void *context);
void findings__visit_regions(const struct findings *findings,
			     void (*visit)(void *context, const struct region *region, u8 cause,
					   u64 ns),
			     void *context);

#endif /* FAULTLINE_FAULTS_FINDINGS_H */
