/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A case is all the faults that will get the same verdict. Each fault joins its case as it arrives,
 * but the verdict may depend on the rest of the run: on how much memory the program went on to hold,
 * for example, or on whether the machine swapped. So sums are kept by case, and judged at the end.
 */
#ifndef FAULTLINE_FAULTS_DIAGNOSIS_CASES_H
#define FAULTLINE_FAULTS_DIAGNOSIS_CASES_H

#include "faults/diagnosis/pattern.h"
#include "perfdata/recording.h"

enum case_flag {
	CASE_HUGE = 1 << 0,
	CASE_SLEPT = 1 << 1,
	CASE_UNSPLIT = 1 << 2, /* it is not known whether the fault slept */
	CASE_CONTENDED = 1 << 3, /* another thread changed the mappings while it slept */
	CASE_SLOW = 1 << 4,
	CASE_PRIVATE = 1 << 5, /* it was in private anonymous memory */
	CASE_READS_AHEAD = 1 << 6, /* it started read-ahead, or ran long enough to have */
	CASE_PREEMPTED = 1 << 7, /* without sleeping, in a threaded program whose faults do sleep */
	CASE_RELEASED = 1 << 8, /* the call that gave its page back is known */
};

struct case_key {
	struct program *program; /* NULL if the verdict does not depend on it */
	u16 pattern;
	u16 cause; /* CAUSE_UNKNOWN unless the kernel has told it */
	u16 flags;
	u16 level; /* grows with the logarithm of the match's total */
};

struct fault_case {
	struct case_key key;
	struct cases *owner;
	u64 number; /* counts up from 0, in the same way each time that a recording is read */
	u64 faults, first_time, last_time;
	struct map_change holder; /* the last that was seen, with CASE_CONTENDED */
	u8 parts[WAITS]; /* each holds its index, so that one pointer can name a case and a wait */
};

static inline const struct fault_case *fault_case__of_part(const u8 *part)
{
	return (const void *)(part - *part - offsetof(struct fault_case, parts));
}

/* @sees_all says that no fault is left out for being quick, so that each page's history is whole. */
struct cases *cases__new(const struct recording *recording, bool sees_all);
void cases__delete(struct cases *cases);

/* Forgets all cases, as it must when their programs are forgotten. */
void cases__forget(struct cases *cases);

/* The size of a small page on the machine that was recorded. */
u64 cases__page_size(const struct cases *cases);

/* Returns true if the file of @mapping is in shmem or hugetlbfs. */
bool cases__is_in_memory(struct cases *cases, const struct mapping *mapping);

/* Takes every fault in order. The result lives until cases__forget(). */
const struct fault_case *cases__add(struct cases *cases, const struct fault_evidence *evidence,
				    struct match *match);

/* Cases with the same result here will get the same cause. It is far coarser than they are. */
struct case_key fault_case__cause_key(const struct fault_case *fault_case);

/* Judges by all that is known so far. */
struct verdict fault_case__judge(const struct fault_case *fault_case);

#endif /* FAULTLINE_FAULTS_DIAGNOSIS_CASES_H */
