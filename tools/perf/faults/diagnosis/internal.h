/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of this folder share this. */
#ifndef FAULTLINE_FAULTS_DIAGNOSIS_INTERNAL_H
#define FAULTLINE_FAULTS_DIAGNOSIS_INTERNAL_H

#include "base/arena.h"
#include "faults/diagnosis/cases.h"

/* The first level holds all totals below this, and each of the next holds half an octave. */
#define FIRST_LEVEL (64 * KIB)

struct cases {
	const struct recording *recording;
	bool sees_all;
	u64 page_size;
	struct file_history files;
	struct table devices; /* whether each is in memory */

	struct arena arena;
	struct table by_key; /* to a struct fault_case * */
	struct fault_case *last;

	/* These count the faults of the whole run, to be held against the machine's counters. */
	u64 by_pattern[PATTERNS];
	u64 slept_in_memory, slow;

	/* These are the programs that have touched the most new memory, the largest first. */
	const struct program *largest[2];
};

/* Returns the least total that a level holds. */
static inline u64 level__start(u32 level)
{
	return level ? FIRST_LEVEL / 2 * (2 + (level - 1) % 2) << (level - 1) / 2 : 0;
}

#endif /* FAULTLINE_FAULTS_DIAGNOSIS_INTERNAL_H */
