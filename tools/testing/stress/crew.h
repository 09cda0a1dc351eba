/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that runs a set of workers, and outlasts all that they start. */
#ifndef STRESS_CREW_H
#define STRESS_CREW_H

#include "board.h"

enum crew_kind {
	/* Every worker at once. */
	CREW_FULL,
	/* The storms, and one user of each feature, which so keeps going on and off. */
	CREW_FLIPPING,
};

/* Returns the process, which is stopped and has yet to start anything. */
pid_t crew__fork(struct board *board, enum crew_kind kind);

/* Lets it work for @seconds, and waits for the steps that are then in progress. */
void crew__run(pid_t crew, struct board *board, double seconds);

#endif /* STRESS_CREW_H */
