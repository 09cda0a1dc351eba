/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STRESS_WATCHDOG_H
#define STRESS_WATCHDOG_H

#include "board.h"

/*
 * Runs @phase in a process group of its own. Fails if it does, or if it takes
 * far more than the @seconds that it is given.
 */
void run_watched(void (*phase)(struct board *board, double seconds), struct board *board,
		 double seconds);

#endif /* STRESS_WATCHDOG_H */
