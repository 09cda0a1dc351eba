/* SPDX-License-Identifier: GPL-2.0-only */
/* The names by which `diff` tells faults apart. */
#ifndef FAULTLINE_FAULTS_KEYS_H
#define FAULTLINE_FAULTS_KEYS_H

#include "report/comparison.h"
#include "aggregate/stack_sums.h"

/* Adds one recording's faults, in rows by the keys that @sort lists. */
int fault_keys__add_rows(struct comparison *comparison, size_t recording,
			 const struct stack_sums *sums, const char *sort, struct error *err);

#endif /* FAULTLINE_FAULTS_KEYS_H */
