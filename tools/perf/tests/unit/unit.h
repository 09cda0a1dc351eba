/* SPDX-License-Identifier: GPL-2.0-only */
/* Each NAME_test.c is one program. It defines unit__add_tests(), and main.c prints TAP. */
#ifndef FAULTLINE_TESTS_UNIT_UNIT_H
#define FAULTLINE_TESTS_UNIT_UNIT_H

#include <check.h>

#include "base/types.h"

void unit__add_tests(TCase *tests);

/* A seeded generator, so that a failure repeats. */
static inline u64 unit__random(u64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32 ^ *state << 17;
}

#endif /* FAULTLINE_TESTS_UNIT_UNIT_H */
